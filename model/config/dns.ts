import { z } from 'zod';

const AES_KEY = /^([ -~]{32}|[\w+/-]{43}=)$/;

/** How the cluster's external-dns is set up. `providerKeys` are the schemas of further keys. */
export const dnsSchema = (providerKeys: object) =>
  z
    .strictObject({
      ...providerKeys,
      account: z.string(),
      ownerId: z.string().min(1),
      /** Zone names. Where a service allows it, a zone id picks one of several zones of the same name. */
      zones: z.array(z.string().min(1)).min(1),
      txtPrefix: z.string().optional(),
      txtSuffix: z.string().optional(),
      txtWildcardReplacement: z.string().optional(),
      txtEncryptionKey: z
        .string()
        .regex(AES_KEY, 'must be 32 bytes, plain or in base64')
        .optional(),
    })
    .refine(({ txtPrefix, txtSuffix }) => !(txtPrefix && txtSuffix), {
      path: ['txtSuffix'],
      error: 'cannot be combined with txtPrefix',
    });

export const DnsSettings = dnsSchema({});
export type DnsSettings = z.infer<typeof DnsSettings>;
