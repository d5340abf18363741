import { z } from 'zod';
import { ShortLivedClusters } from '../../../model/config/clusters.ts';

const HttpsUrl = z.url({ protocol: /^https$/, error: 'must be an https URL' });

export const AzureAccount = z.strictObject({
  provider: z.literal('azure'),
  subscriptionId: z.guid(),
  /** `default` is the SDK's whole chain; the others are one link of it. */
  credential: z
    .enum(['default', 'environment', 'workload-identity', 'managed-identity', 'azure-cli'])
    .optional(),
  /** Resource Manager, for a cloud other than the public one. */
  endpoint: HttpsUrl.optional(),
  /** Where to sign in. It is trusted as given, with no instance discovery. */
  authorityHost: HttpsUrl.optional(),
  /** PEM certificates to trust for those two hosts, in place of the system's. */
  caFile: z.string().min(1).optional(),
  clusters: ShortLivedClusters.optional(),
});
export type AzureAccount = z.infer<typeof AzureAccount>;
