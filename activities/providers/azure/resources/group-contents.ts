import { listResources, namesakesElsewhere } from '../exists.ts';
import { groupIn, isWithin, same, uidOf } from '../ownership/arm.ts';
import type { AzureResourceType } from '../resource-type.ts';

/** Whatever else is in a node resource group. It is listed and deleted with its cluster. */
export const groupContents: AzureResourceType = {
  kinds: ['Resource', /\//],
  permissions: [{ policy: 'clusters', actions: ['*/read'] }],

  // A read by id needs the type's own API version, so its group is asked for everything instead.
  async exists(resource, session) {
    const { cloudId = '', uid } = resource;
    if (!isWithin(cloudId, session.arm.subscription)) return undefined;
    const listed = await listResources(session, session.arm.group(groupIn(cloudId) ?? ''));
    if (listed.some(({ id }) => same(id, cloudId))) return true;
    const moved = await namesakesElsewhere(resource, session);
    if (moved.some((it) => uidOf({ ...it, id: cloudId }) === uid)) return true;
    // A creation time is all that these show, and it may not survive a move.
    return moved.length === 0 ? false : undefined;
  },
};
