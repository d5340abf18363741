// What the config needs to know about a provider. The providers themselves are in a higher layer.
import { z } from 'zod';
import { TagKey } from '../fields.ts';
import { dnsSchema, type DnsSettings } from './dns.ts';

export interface ProviderSchema {
  /** The value of `provider` in an account, and the `system` of its resources. */
  id: string;
  settings: {
    /** With `provider` as a literal. A key that ends in `File` holds a path. */
    account: z.ZodObject;
    /** Further keys, all optional, of a cluster's `cloud` and of its `dns`. */
    cloud?: z.ZodObject;
    dns?: z.ZodObject;
  };
  resources?: object;
  dns?: object;
  tagged?: object;
  managedClusters?: { kind: string; locatedBy?: string[] };
}

export interface AccountSettings {
  provider: string;
  clusters?: ShortLivedClusters;
}

/** Which of an account's managed clusters may be named in a spec without being in the config. */
export interface ShortLivedClusters {
  allow: string[];
  allowDelete: boolean;
  resourceGroup?: string;
  /** `{cluster}` in `ownerId` stands for the cluster's name. */
  dns?: DnsSettings;
  /** Not written in the config: what the provider adds to each such cluster's `cloud`. */
  cloud: { managed: string; environmentTag?: string };
  needsResourceGroup: boolean;
}

/** The keys that any of the providers adds to a cluster's `cloud` or `dns`. */
export function providerKeys(providers: ProviderSchema[], section: 'cloud' | 'dns'): object {
  return Object.assign({}, ...providers.map(({ settings }) => settings[section]?.shape));
}

export function accountSchema(providers: ProviderSchema[]) {
  const dns = dnsSchema(providerKeys(providers, 'dns'));
  const schemas = providers.map(({ settings, managedClusters }) =>
    managedClusters
      ? settings.account.safeExtend({ clusters: shortLivedSchema(managedClusters, dns).optional() })
      : settings.account,
  );
  const union = z.discriminatedUnion('provider', schemas as [z.ZodObject, ...z.ZodObject[]]);
  return union as z.ZodType as z.ZodType<AccountSettings>;
}

function shortLivedSchema(
  { kind, locatedBy = [] }: NonNullable<ProviderSchema['managedClusters']>,
  dnsSettings: z.ZodType<DnsSettings>,
) {
  return z
    .strictObject({
      // A spec can name a cluster's resource group. The account must give the rest of its place.
      ...Object.fromEntries(locatedBy.map((key) => [key, z.string().min(1)])),
      resourceGroup: z.string().min(1).optional(),
      allow: z.array(z.string().min(1)).min(1),
      allowDelete: z.boolean().default(false),
      environmentTag: TagKey.optional(),
      dns: dnsSettings.optional(),
    })
    .transform(({ allow, allowDelete, resourceGroup, dns, ...place }): ShortLivedClusters => ({
      allow,
      allowDelete,
      resourceGroup,
      dns,
      cloud: { ...place, managed: kind },
      needsResourceGroup: locatedBy.includes('resourceGroup'),
    }));
}
