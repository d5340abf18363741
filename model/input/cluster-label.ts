import { BadInput } from '../errors.ts';
import type { ClusterRef } from '../spec.ts';

/** The reverse of `clusterLabel`: `preview`, `account:name` or `account:resourceGroup:name`. */
export function parseClusterLabel(label: string): ClusterRef {
  const [account = '', second, third, ...rest] = label.split(':');
  if (rest.length > 0) throw new BadInput('cluster: must be a name, or account:name');
  if (second === undefined) return label;
  if (third === undefined) return { account, name: second };
  return { account, name: third, resourceGroup: second };
}
