import { z } from 'zod';
import { Address } from './address.ts';

const File = z.string().min(1).optional();

const Tls = z
  .strictObject({ caFile: File, certFile: File, keyFile: File, serverName: z.string().optional() })
  .refine(({ certFile, keyFile }) => !certFile === !keyFile, 'needs both certFile and keyFile');

/** A Temporal that someone else runs. */
export const TemporalSettings = z.strictObject({
  address: Address,
  namespace: z.string().min(1).default('default'),
  taskQueue: z
    .string()
    .regex(/^[\w.-]{1,200}$/, 'must be letters, digits, dots, hyphens and underscores')
    .default('unwind'),
  tls: z
    .union([z.boolean(), Tls], {
      error: 'must be true, false or { caFile, certFile, keyFile, serverName }',
    })
    .optional(),
  apiKey: z.string().trim().min(1).optional(),
  uiUrl: z.url({ protocol: /^https?$/ }).optional(),
});
export type TemporalSettings = z.infer<typeof TemporalSettings>;

/** The Temporal that `unwind serve` runs when `temporal` is not set. */
export const EmbeddedTemporalSettings = z.strictObject({
  /** The path of Temporal's command-line program. */
  program: File,
});
