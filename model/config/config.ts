import { z } from 'zod';
import { PlainName } from '../fields.ts';
import { Address } from './address.ts';
import { AuthSettings, isSecureUrl } from './auth.ts';
import { AwsAccount } from '../../activities/providers/aws/settings.ts';
import { AzureAccount } from '../../activities/providers/azure/settings.ts';
import { ClusterSettings } from './clusters.ts';
import { janitorSettings } from './janitor.ts';
import { notificationSettings } from './notifications.ts';
import { operationsSettings } from './operations.ts';
import { brokenReferences } from './references.ts';
import { teardownSettings } from './teardown.ts';
import { EmbeddedTemporalSettings, TemporalSettings } from './temporal.ts';

export const Account = z.discriminatedUnion('provider', [AwsAccount, AzureAccount]);
export type Account = z.infer<typeof Account>;

const Sections = z.strictObject({
  listen: Address.default('127.0.0.1:8080'),
  /** Where people reach the server, for links and for signing in. It has no trailing slash. */
  publicUrl: z
    .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
    .refine((url) => !/[?#@]/.test(url), 'must have no query, fragment or user name')
    .overwrite((url) => url.replace(/\/+$/, ''))
    .optional(),
  dataDir: z.string().min(1).default('.unwind'),
  archive: z.string().min(1).optional(),
  logLevel: z.enum(['debug', 'info', 'warn', 'error']).default('info'),
  temporal: TemporalSettings.optional(),
  embeddedTemporal: EmbeddedTemporalSettings.optional(),
  auth: AuthSettings.optional(),
  limits: z
    .strictObject({
      runningTeardowns: z.number().int().min(1).default(1000),
      objectsPerEnvironment: z.number().int().min(1).default(100_000),
      requestsPerMinute: z.number().int().min(1).default(120_000),
    })
    .prefault({}),
  accounts: z.record(PlainName, Account).default({}),
  clusters: z.record(PlainName, ClusterSettings).default({}),
  ...teardownSettings,
  ...operationsSettings,
  ...janitorSettings,
  ...notificationSettings,
});
export type Config = z.infer<typeof Sections>;

/** `unwind.yaml`. */
export const Config = Sections.superRefine((config, context) => {
  for (const problem of brokenReferences(config)) context.addIssue({ code: 'custom', ...problem });
  if (config.auth?.oidc.some(({ signIn }) => signIn) && !isSecureUrl(config.publicUrl ?? '')) {
    const message = 'is required with signIn, and must be https unless it is on loopback';
    context.addIssue({ code: 'custom', path: ['publicUrl'], message });
  }
});
