import { createHash } from 'node:crypto';
import type { CloudFinding, CloudScope, Exposure, Volume } from '../../model/cloud/findings.ts';

/** A Service whose UID follows from its name. Those of `pr-1` go, and all others stay. */
export function service(namespace: string, name = 'web', more: Partial<Exposure> = {}): Exposure {
  const hex = createHash('md5').update(`${namespace}/${name}`).digest('hex');
  return {
    kind: 'Service',
    namespace,
    name,
    uid: hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
    createdAt: '2026-01-01T00:00:00Z',
    decision: namespace === 'pr-1' ? 'goes' : 'stays',
    finalizers: [],
    annotations: {},
    hostnames: [],
    addresses: [],
    ...more,
  };
}

export function volume(handle: string, namespace: string, reclaimPolicy = 'Delete'): Volume {
  const name = handle.split('/').at(-1) ?? '';
  const decision = namespace === 'pr-1' && reclaimPolicy === 'Delete' ? 'goes' : 'stays';
  const claim = { namespace, name: 'data' };
  return { name, uid: name, decision, reclaimPolicy, driver: 'disk.csi.azure.com', handle, claim };
}

export function scopeOf(more: Partial<CloudScope> = {}): CloudScope {
  const nothing = { exposures: [], volumes: [], remembered: [] };
  return { namespaces: ['pr-1'], wholeCluster: false, ...nothing, ...more };
}

export function decisions(findings: CloudFinding[]): string[] {
  return findings.map(({ decision, resource }) => `${decision} ${resource.kind}`).toSorted();
}

export function must<T>(value: T | undefined): T {
  if (value === undefined) throw new Error('The test expected a value here');
  return value;
}
