// The settings of a deployment: where the archive is, and how a process is watched and stopped.
import { z } from 'zod';
import { milliseconds, parseDuration } from '../duration.ts';
import { Duration } from '../fields.ts';
import { Address } from './address.ts';

/** `default` is the Azure SDK's whole chain; the others are one link of it. */
export const AzureSignIn = z.enum([
  'default',
  'environment',
  'workload-identity',
  'managed-identity',
  'azure-cli',
]);

const ArchiveOptions = z.strictObject({
  endpoint: z.url({ protocol: /^https?$/ }).optional(),
  region: z.string().min(1).optional(),
  pathStyle: z.boolean().optional(),
  storageAccount: z
    .string()
    .regex(/^[a-z\d]{3,24}$/, 'must be 3 to 24 lower-case letters and digits')
    .optional(),
  credential: AzureSignIn.optional(),
  connectionString: z.string().trim().min(1).optional(),
});
export type ArchiveOptions = z.infer<typeof ArchiveOptions>;

export const operationsSettings = {
  archiveOptions: ArchiveOptions.optional(),
  /** How long an ended run's records stay. The watch's retries read them for some hours. */
  archiveRetention: Duration.refine(
    (text) => (parseDuration(text) || Infinity) >= milliseconds('1d'),
    'must be at least 1d',
  ).optional(),
  /** Where `unwind worker` serves its health and metrics. */
  workerListen: Address.optional(),
  /** How long the API goes on answering, while not ready, so that a load balancer can leave it. */
  shutdownDelay: Duration.optional(),
};

/** Multiplies the rate of an account's request budgets. */
export const BudgetScale = z.number().min(0.05).optional();
