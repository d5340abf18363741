import type { Resource } from '../../../../model/resource.ts';
import { API } from '../arm.ts';
import type { AzureSession } from '../session.ts';
import { groupIn, isWithin, same, uidOf, type ArmResource } from '../ownership/arm.ts';
import { hasOwnListing, kindOf } from '../ownership/group-contents.ts';
import { earlier } from '../ownership/scope.ts';
import { KINDS } from '../registry.ts';
import { existsAt } from '../resource-type.ts';

/** Undefined when the resource is beyond this account's reach. */
export async function existsInAzure(
  resource: Resource,
  session: AzureSession,
): Promise<boolean | undefined> {
  if (!isWithin(resource.uid, session.arm.subscription)) return undefined;
  return (await existsUnderId(resource, session)) || wasMoved(resource, session);
}

async function existsUnderId(resource: Resource, session: AzureSession): Promise<boolean> {
  const { arm } = session;
  const kind = KINDS.find(({ names }) => names.includes(resource.kind));
  if (kind) return kind.exists(resource, session);
  if (resource.kind === 'LoadBalancer') return existsAt(arm, resource, API.network);
  // A read by id needs the type's own API version, so its group is asked for everything instead.
  const all = await listResources(session, arm.group(groupIn(resource.uid) ?? ''));
  return all.some(({ id }) => same(id, resource.cloudId));
}

/** An approval invites people to move things out of the node resource group, which changes their ids. */
async function wasMoved(resource: Resource, session: AzureSession): Promise<boolean | undefined> {
  const { kind, name, uid } = resource;
  const asked = earlier(session.context, 'Cluster', 'ResourceGroup');
  if (!asked.some(({ memo }) => memo?.flagged?.split('\n').includes(uid))) return false;
  const namesakes = (await listResources(session, session.arm.subscription)).filter(
    (it) => same(it.name, name) && kindOf(it) === kind && !same(it.id, resource.cloudId),
  );
  const [, stamp] = uid.split('#');
  for (const namesake of namesakes) {
    const { id } = namesake;
    const moved = { ...resource, cloudId: id, uid: uidOf({ id, name, stamp }) };
    const hasIdentity = hasOwnListing(namesake);
    if (hasIdentity ? await existsUnderId(moved, session) : uidOf(namesake) === moved.uid)
      return true;
  }
  // A creation time is all that the other types show, and it may not survive a move.
  return namesakes.every(hasOwnListing) ? false : undefined;
}

function listResources({ arm }: AzureSession, scope: string): Promise<ArmResource[]> {
  return arm.list(`${scope}/resources`, API.resources, '&$expand=createdTime');
}
