import type { CloudScope, Exposure } from '../../model/cloud/findings.ts';

/** `exposure('goes', 'Ingress pr-1/web')`. */
export function exposure(
  decision: Exposure['decision'],
  path: string,
  more: Partial<Exposure> = {},
): Exposure {
  const [kind = '', namespace = '', name = ''] = path.split(/[ /]/);
  const bare = { finalizers: [], annotations: {}, hostnames: [], addresses: [] };
  return {
    kind,
    namespace,
    name,
    decision,
    uid: path,
    createdAt: '2026-01-01T00:00:00Z',
    ...bare,
    ...more,
  };
}

export function scopeOf(
  namespaces: CloudScope['namespaces'],
  more: Partial<CloudScope> = {},
): CloudScope {
  return { namespaces, wholeCluster: false, exposures: [], volumes: [], remembered: [], ...more };
}
