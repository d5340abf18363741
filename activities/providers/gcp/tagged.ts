// `cloud.environmentTag` through Cloud Asset Inventory, whose index lags behind the services.
import type { Tags } from '../../../model/cloud/decision.ts';
import type { Resource } from '../../../model/resource.ts';
import type { TagService } from '../provider.ts';
import type { ResourceState } from '../tagged.ts';
import { googleFor, type Google } from './api.ts';
import type { GcpConnection } from './connection.ts';
import { isDenied } from './errors.ts';
import { labelKey } from './labels.ts';

interface Asset {
  /** Such as `//compute.googleapis.com/projects/acme-dev/zones/europe-west1-b/disks/data`. */
  name: string;
  assetType: string;
  labels?: Tags;
}

interface Labelled {
  status?: string;
  labels?: Tags;
  resourceLabels?: Tags;
}

/** The other services cannot be read without a permission for each. */
const READABLE = /^\/\/(compute|container)\.googleapis\.com\/(projects\/.+)$/;

export const taggedResources: TagService<GcpConnection> = {
  permissions: [
    { policy: 'tags', actions: ['cloudasset.assets.searchAllResources', 'compute.instances.get'] },
  ],

  async open(connection, _settings, signal) {
    const google = googleFor(connection, signal);
    await google.verify();
    const search = (query: string) =>
      google.list<Asset>('cloudasset', `${google.project}:searchAllResources`, 'results', {
        query,
      });
    return {
      async list({ key, value }) {
        try {
          const assets = await search(`labels.${labelKey(key)}=${JSON.stringify(value)}`);
          const entries = assets.map((it) => ({
            resource: resourceOf(google, it),
            tags: it.labels,
          }));
          return { entries, denied: [], notChecked: [] };
        } catch (error) {
          if (!isDenied(error)) throw error;
          return { entries: [], denied: [error.message], notChecked: [] };
        }
      },

      async read({ uid, cloudId = '' }): Promise<ResourceState | undefined> {
        const service = READABLE.exec(uid)?.[1] as 'compute' | 'container' | undefined;
        if (!service) return undefined;
        const found = await google.get<Labelled>(service, cloudId);
        if (!found) return { state: 'gone' };
        const leaving = service === 'container' ? 'STOPPING' : 'DELETING';
        const tags = found.labels ?? found.resourceLabels ?? {};
        return { state: found.status === leaving ? 'deleting' : 'exists', tags };
      },

      valueOf: (tags, key) => tags[labelKey(key)],
      aliasesOf: ({ uid, cloudId = uid }) => [cloudId],
      isInUse: async (key) => (await search(`labels.${labelKey(key)}:*`)).length > 0,
    };
  },
};

function resourceOf({ accountName: account }: Google, { name, assetType }: Asset): Resource {
  // The inventory gives a zonal cluster the path that GKE's API had before it knew regions.
  const path = READABLE.exec(name)?.[2]?.replace(/\/zones(?=\/[^/]+\/clusters\/)/, '/locations');
  const last = (text: string) => text.slice(text.lastIndexOf('/') + 1);
  return {
    system: 'gcp',
    kind: last(assetType),
    name: last(name),
    uid: name,
    cloudId: path ?? name,
    account,
  };
}
