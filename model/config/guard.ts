import { z } from 'zod';
import { Address } from './address.ts';

/** The admission webhook that keeps a controller in use from being removed. */
export const GuardSettings = z.strictObject({
  cluster: z.string().min(1),
  listen: Address.default('127.0.0.1:8443'),
  certFile: z.string().min(1),
  keyFile: z.string().min(1),
  /** `warn` allows what `deny` would refuse, with the refusal as a warning. */
  mode: z.enum(['deny', 'warn']).default('deny'),
});
export type GuardSettings = z.infer<typeof GuardSettings>;
