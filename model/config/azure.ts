import { z } from 'zod';
import { ShortLivedClusters } from './clusters.ts';

export const AzureAccount = z.strictObject({
  provider: z.literal('azure'),
  subscriptionId: z.guid(),
  endpoint: z.url({ protocol: /^https$/ }).optional(),
  clusters: ShortLivedClusters.optional(),
});
export type AzureAccount = z.infer<typeof AzureAccount>;
