import { Refused } from '../../model/errors.ts';
import { groupOf, typeOf, type ApiKind } from '../../model/kubernetes/kinds.ts';
import type { Resource } from '../../model/resource.ts';
import { shared } from '../shared-reading.ts';
import type { KubeApi } from './api.ts';

interface GroupList {
  items?: {
    metadata?: { name?: string };
    versions: {
      version: string;
      freshness?: string;
      resources?: {
        resource: string;
        scope: string;
        verbs?: string[];
        responseKind?: { kind: string };
      }[];
    }[];
  }[];
}

export interface Discovery {
  kinds: ApiKind[];
  /** The `group/version`s whose server does not answer. */
  stale: string[];
}

const ACCEPT = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat('application/json')
  .join(',');

/** Events are history, not state: the namespace takes them, and they expire by themselves. */
const IGNORED = new Set(['Event', 'Event.events.k8s.io']);

/** Every kind that can be listed and deleted, each in its preferred version. */
export function discover(api: KubeApi): Promise<Discovery> {
  return shared(api, 'discovery', undefined, async () => {
    const lists = await Promise.all(
      ['/api', '/apis'].map((path) => api.call<GroupList>(path, { accept: ACCEPT })),
    );
    const kinds = new Map<string, ApiKind>();
    const stale = [];
    for (const { items } of lists) {
      if (!items)
        throw new Refused(
          'The cluster has no aggregated discovery; Kubernetes 1.27 or later is needed.',
        );
      for (const { metadata, versions } of items) {
        const group = metadata?.name ?? '';
        for (const { version, freshness, resources = [] } of versions) {
          const apiVersion = group ? `${group}/${version}` : version;
          if (freshness === 'Stale') stale.push(apiVersion);
          for (const { resource, scope, verbs, responseKind } of freshness === 'Stale'
            ? []
            : resources) {
            const kind = responseKind?.kind ?? resource;
            const type = typeOf(kind, group);
            if (
              kinds.has(type) ||
              IGNORED.has(type) ||
              !verbs?.includes('list') ||
              !verbs.includes('delete')
            )
              continue;
            kinds.set(type, {
              type,
              kind,
              group,
              apiVersion,
              plural: resource,
              namespaced: scope === 'Namespaced',
            });
          }
        }
      }
    }
    return { kinds: [...kinds.values()], stale };
  });
}

/** In the version that is served now, which may not be the one that was recorded. */
export function kindOf(
  kinds: ApiKind[],
  { kind, apiVersion = '' }: Pick<Resource, 'kind' | 'apiVersion'>,
): ApiKind | undefined {
  const type = typeOf(kind, groupOf(apiVersion));
  return kinds.find((candidate) => candidate.type === type);
}
