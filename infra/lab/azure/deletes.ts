import { PUBLIC_IP, relinkIps } from './network.ts';
import type { Operations } from './operations.ts';
import {
  checkEtag,
  equal,
  groupId,
  Refusal,
  type Answer,
  type Call,
  type Store,
  type Stored,
} from './store.ts';
import type { Listings } from './tags.ts';

export const CLUSTER = 'Microsoft.ContainerService/managedClusters';
export const DISK = 'Microsoft.Compute/disks';
export const GROUP = 'Microsoft.Resources/resourceGroups';

/** What Azure knows of a cluster but does not show. */
export interface ClusterExtras {
  /** The file whose contents it hands out: a lab cluster's `kubeconfig`. */
  kubeconfig?: string;
  onDelete?: () => unknown;
  /** The cluster goes, and its node resource group is left behind. */
  strandsGroup?: boolean;
}

export interface World {
  listings?: Listings;
  store: Store;
  operations: Operations;
  clusters: Map<Stored, ClusterExtras>;
}

export function checkLockdown({ store }: World, id: string): void {
  const group = id.split('/')[4];
  const denied = store
    .ofType(CLUSTER)
    .some(
      ({ properties }) =>
        equal(properties.nodeResourceGroup, group) &&
        properties.nodeResourceGroupProfile?.restrictionLevel === 'ReadOnly',
    );
  if (denied) {
    throw new Refusal(403, 'DenyAssignmentAuthorizationFailed', `A deny assignment covers ${id}.`);
  }
}

function removeGroup(store: Store, id: string): void {
  store.remove(id);
  relinkIps(store);
  for (const disk of store.ofType(DISK)) {
    if (!equal(disk.managedBy?.split('/')[4], id.split('/')[4])) continue;
    delete disk.managedBy;
    disk.properties.diskState = 'Unattached';
  }
}

export function deleteResource(world: World, call: Call): Answer {
  const { store, operations, clusters } = world;
  store.requireGroupOf(call.path);
  store.checkLocks(call.path, 'delete');
  checkLockdown(world, call.path);
  const target = store.get(call.path);
  if (!target) return { status: 204 };
  const { id, type, properties } = target;
  let finish = (): void | Promise<void> => store.remove(id);

  if (type === PUBLIC_IP && (properties.ipConfiguration ?? properties.natGateway)) {
    throw new Refusal(400, 'PublicIPAddressCannotBeDeleted', `${id} is still allocated.`);
  }
  if (type === DISK && target.managedBy) {
    throw new Refusal(409, 'OperationNotAllowed', `${id} is attached to ${target.managedBy}.`);
  }
  if (type === GROUP) finish = () => removeGroup(store, id);
  if (type === CLUSTER) {
    checkEtag(call, target.eTag);
    const nodeGroup = groupId(properties.nodeResourceGroup);
    finish = async () => {
      // A lock in the node resource group is met only after the delete was accepted.
      store.checkLocks(nodeGroup, 'delete');
      await clusters.get(target)?.onDelete?.();
      if (!clusters.get(target)?.strandsGroup) removeGroup(store, nodeGroup);
      store.remove(id);
    };
  }
  const header = type === GROUP ? 'location' : undefined;
  return { status: 202, headers: operations.start({ target, state: 'Deleting', finish }, header) };
}
