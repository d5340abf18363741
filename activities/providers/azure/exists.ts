import type { Resource } from '../../../model/resource.ts';
import { API } from './arm.ts';
import { ArmError } from './errors.ts';
import { groupIn, isWithin, same, uidOf, type ArmResource } from './ownership/arm.ts';
import { kindOf } from './ownership/group-contents.ts';
import { earlier } from './ownership/scope.ts';
import type { AzureResourceType } from './resource-type.ts';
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

/** A role that was assigned on a group goes with it, and Azure then answers 403 for what it held. */
export function toleratingLostAccess(type: AzureResourceType): AzureResourceType {
  return {
    ...type,
    async exists(resource, session) {
      try {
        return await type.exists(resource, session);
      } catch (error) {
        if (!(error instanceof ArmError && error.status === 403)) throw error;
        const { arm } = session;
        const group = groupIn(resource.cloudId ?? resource.uid);
        if (!group || mayHaveMoved(resource.uid, session)) return undefined;
        return (await arm.get(arm.group(group), API.resources)) ? undefined : false;
      }
    },
  };
}

/** An approval invites people to move things out of the node resource group, which changes their ids. */
function mayHaveMoved(uid: string, { context }: AzureSession): boolean {
  const asked = earlier(context, 'Cluster', 'ResourceGroup');
  return asked.some(({ memo }) => memo?.flagged?.split('\n').includes(uid));
}

export async function namesakesElsewhere(
  { kind, name, uid, cloudId }: Resource,
  session: AzureSession,
) {
  if (!mayHaveMoved(uid, session)) return [];
  return (await listResources(session, session.arm.subscription)).filter(
    (it) => same(it.name, name) && kindOf(it) === kind && !same(it.id, cloudId),
  );
}

/** Everything in a subscription or a resource group. */
export function listResources({ arm }: AzureSession, scope: string): Promise<ArmResource[]> {
  return arm.list(`${scope}/resources`, API.resources, '&$expand=createdTime');
}
