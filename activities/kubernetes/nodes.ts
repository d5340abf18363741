import type { KubeObject } from '../../model/kubernetes/object.ts';
import { hasStatus, type KubeApi } from './api.ts';
import { get } from './read.ts';

/** A listing of metadata has no provider ids. Nodes are large, so only the first is read in full. */
export async function withProviderId(api: KubeApi, nodes: KubeObject[]): Promise<KubeObject[]> {
  const [first, ...rest] = nodes;
  if (!first || first.body) return nodes;
  try {
    return [(await get(api, first, true)) ?? first, ...rest];
  } catch (error) {
    if (hasStatus(error, 403)) return nodes;
    throw error;
  }
}
