import { z } from 'zod';
import { BaseUrl, PlainName } from '../fields.ts';
import { Address } from './address.ts';
import { AuthSettings, isSecureUrl } from './auth.ts';
import { clusterSchema } from './clusters.ts';
import { hookProblems, hookSettings } from './hooks.ts';
import { GuardSettings } from './guard.ts';
import { janitorSettings } from './janitor.ts';
import { hasButtons, notificationSettings } from './notifications.ts';
import { operationsSettings } from './operations.ts';
import { accountSchema, type ProviderSchema } from './providers.ts';
import { pullRequestSettings } from './pull-requests.ts';
import { brokenReferences } from './references.ts';
import { teardownSettings } from './teardown.ts';
import { EmbeddedTemporalSettings, TemporalSettings } from './temporal.ts';
import { WatchSettings } from './watch.ts';

const sections = (providers: ProviderSchema[]) =>
  z.strictObject({
    listen: Address.default('127.0.0.1:8080'),
    /** Where people reach the server, for links and for signing in. It has no trailing slash. */
    publicUrl: BaseUrl.optional(),
    dataDir: z.string().min(1).default('.unwind'),
    archive: z.string().min(1).optional(),
    logLevel: z.enum(['debug', 'info', 'warn', 'error']).default('info'),
    temporal: TemporalSettings.optional(),
    embeddedTemporal: EmbeddedTemporalSettings.optional(),
    auth: AuthSettings.optional(),
    guard: GuardSettings.optional(),
    limits: z
      .strictObject({
        runningTeardowns: z.number().int().min(1).default(1000),
        objectsPerEnvironment: z.number().int().min(1).default(100_000),
        requestsPerMinute: z.number().int().min(1).default(120_000),
      })
      .prefault({}),
    accounts: z.record(PlainName, accountSchema(providers)).default({}),
    clusters: z.record(PlainName, clusterSchema(providers)).default({}),
    ...teardownSettings,
    ...hookSettings,
    ...operationsSettings,
    ...janitorSettings,
    watch: WatchSettings.optional(),
    ...pullRequestSettings,
    ...notificationSettings,
  });
export type Config = z.infer<ReturnType<typeof sections>> & { source?: ConfigSource };

/** Where a config was read from. */
export interface ConfigSource {
  folder: string;
  /** What each `${NAME}` stood for, and in which field. */
  variables: { path: PropertyKey[]; value: string }[];
}

/** `unwind.yaml`, with these providers. */
export const configSchema = (providers: ProviderSchema[]) =>
  sections(providers).superRefine((config, context) => {
    for (const problem of [...brokenReferences(config, providers), ...hookProblems(config)])
      context.addIssue({ code: 'custom', ...problem });
    // A worker's config can leave out `auth`, so only a config that has it is held to this.
    const buttons = Object.values(config.notifications?.sinks ?? {}).some(hasButtons);
    if (config.auth && buttons !== (config.auth.slack !== undefined)) {
      const message = buttons
        ? 'is required, because a Slack sink has buttons'
        : 'needs a Slack sink with buttons: true under notifications';
      context.addIssue({ code: 'custom', path: ['auth', 'slack'], message });
    }
    if (config.auth?.oidc.some(({ signIn }) => signIn) && !isSecureUrl(config.publicUrl ?? '')) {
      const message = 'is required with signIn, and must be https unless it is on loopback';
      context.addIssue({ code: 'custom', path: ['publicUrl'], message });
    }
  });
