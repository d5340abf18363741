import { z } from 'zod';

/** How the cluster's external-dns is set up. */
export const DnsSettings = z.strictObject({
  account: z.string(),
  ownerId: z.string().min(1),
  zones: z.array(z.string().min(1)).min(1),
  txtPrefix: z.string().optional(),
  txtSuffix: z.string().optional(),
  txtWildcardReplacement: z.string().optional(),
  txtEncryptionKey: z.string().optional(),
  resourceGroup: z.string().optional(),
});
export type DnsSettings = z.infer<typeof DnsSettings>;
