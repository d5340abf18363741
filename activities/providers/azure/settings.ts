import { z } from 'zod';
import type { DnsSettings } from '../../../model/config/dns.ts';
import { AzureSignIn, BudgetScale } from '../../../model/config/operations.ts';

const HttpsUrl = z.url({ protocol: /^https$/, error: 'must be an https URL' });

export const AzureAccount = z.strictObject({
  provider: z.literal('azure'),
  subscriptionId: z.guid(),
  credential: AzureSignIn.optional(),
  /** Resource Manager, for a cloud other than the public one. */
  endpoint: HttpsUrl.optional(),
  /** Where to sign in. It is trusted as given, with no instance discovery. */
  authorityHost: HttpsUrl.optional(),
  /** PEM certificates to trust for those two hosts, in place of the system's. */
  caFile: z.string().min(1).optional(),
  budgetScale: BudgetScale,
});
export type AzureAccount = z.infer<typeof AzureAccount>;

export const AzureCloudKeys = z.object({ resourceGroup: z.string().min(1).optional() });

export const AzureDnsKeys = z.object({ resourceGroup: z.string().optional() });
export type AzureDnsSettings = DnsSettings & z.infer<typeof AzureDnsKeys>;
