import { z } from 'zod';
import { PlainName } from '../fields.ts';
import { AwsAccount } from './aws.ts';
import { AzureAccount } from './azure.ts';
import { ClusterSettings } from './clusters.ts';
import { teardownSettings } from './teardown.ts';

export const Account = z.discriminatedUnion('provider', [AwsAccount, AzureAccount]);
export type Account = z.infer<typeof Account>;

/** `unwind.yaml`. */
export const Config = z.strictObject({
  listen: z.string().default('127.0.0.1:8080'),
  dataDir: z.string().min(1).default('.unwind'),
  archive: z.string().min(1).optional(),
  accounts: z.record(PlainName, Account).default({}),
  clusters: z.record(PlainName, ClusterSettings).default({}),
  ...teardownSettings,
});
export type Config = z.infer<typeof Config>;
