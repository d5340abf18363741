import type { Resource } from '../../../model/resource.ts';
import { API } from './arm.ts';
import { isWithin, same, uidOf, type ArmResource } from './ownership/arm.ts';
import { kindOf } from './ownership/group-contents.ts';
import { earlier } from './ownership/scope.ts';
import type { AzureSession } from './session.ts';

/** For a type whose resources carry an identity, which a replacement lacks and a move keeps. */
export async function existsAt(resource: Resource, session: AzureSession, version: string) {
  const { arm } = session;
  const { cloudId = '', uid } = resource;
  if (!isWithin(cloudId, arm.subscription)) return undefined;
  const isAt = async (id: string) => {
    const current = await arm.get<ArmResource>(id, version);
    return current !== undefined && uidOf({ ...current, id: cloudId }) === uid;
  };
  if (await isAt(cloudId)) return true;
  const moved = await namesakesElsewhere(resource, session);
  return (await Promise.all(moved.map(({ id }) => isAt(id)))).includes(true);
}

/** An approval invites people to move things out of the node resource group, which changes their ids. */
export async function namesakesElsewhere(
  { kind, name, uid, cloudId }: Resource,
  session: AzureSession,
) {
  const asked = earlier(session.context, 'Cluster', 'ResourceGroup');
  if (!asked.some(({ memo }) => memo?.flagged?.split('\n').includes(uid))) return [];
  return (await listResources(session, session.arm.subscription)).filter(
    (it) => same(it.name, name) && kindOf(it) === kind && !same(it.id, cloudId),
  );
}

/** Everything in a subscription or a resource group. */
export function listResources({ arm }: AzureSession, scope: string): Promise<ArmResource[]> {
  return arm.list(`${scope}/resources`, API.resources, '&$expand=createdTime');
}
