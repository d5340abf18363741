// A project, in the form in which near matches are sought.
import type { CloudListing } from '../../../../model/cloud/near-matches.ts';
import { carriesAnyId, carriesId, clusterIdsOf } from './cluster-ids.ts';
import { pathOf, resourceOf } from './compute.ts';
import type { ComputeInventory, GcpRuleContext } from './context.ts';
import { isHandleOf } from './disks.ts';
import { defaultBalancerNameIn } from './names.ts';
import { PartGraph, type Part } from './parts.ts';

/** In a volume handle, or a node's provider id. */
const PROJECT = /^(?:gce:\/\/|projects\/)(?!UNSPECIFIED)([^/]+)\//;

export function computeListing(
  { parts, disks }: ComputeInventory,
  context: GcpRuleContext,
): CloudListing {
  const { clusterName, projectId, account, cluster, scope } = context;
  const ids = scope.identity && clusterIdsOf(scope.identity);
  const isHere = (id: string) => PROJECT.exec(id)?.[1] === projectId;
  const handles = Map.groupBy(
    scope.volumes.map(({ handle }) => handle),
    (handle) => handle.replace(/.*\//, ''),
  );
  const graph = new PartGraph(parts);
  // No name or description holds a cluster's name, so another cluster is known only by its id.
  const clusterOf = (part: Part) => {
    const marked = graph.reachedFrom([part]).filter(({ name }) => carriesAnyId(name));
    if (!ids || marked.length === 0) return undefined;
    return marked.some(({ name }) => carriesId(name, ids)) ? clusterName : 'of another cluster';
  };
  return {
    setting: 'cloud.clusterName',
    configured: clusterName,
    resources: [
      ...parts.map((part) => ({
        resource: resourceOf(context, part.kind, part),
        taggedFor: clusterOf(part),
        madeFor: [],
        addresses: part.ip ? [part.ip] : [],
        ownerUid: defaultBalancerNameIn(part.name)?.slice(1),
      })),
      ...disks.map((disk) => ({
        resource: resourceOf(context, 'Disk', disk),
        madeFor: [],
        addresses: [
          pathOf(disk.selfLink),
          ...(handles.get(disk.name) ?? []).filter((handle) => isHandleOf(handle, disk)),
        ],
      })),
    ],
    place: {
      name: `the account ${account} (project ${projectId})`,
      confirmed: cluster !== undefined,
      wouldList: (address, kind) =>
        kind === 'PersistentVolume' ? isHere(address) : /^[\d.]+$|:/.test(address),
      isHere,
      elsewhere(id) {
        const named = PROJECT.exec(id)?.[1];
        return named && !isHere(id) ? `the project ${named}` : undefined;
      },
    },
  };
}
