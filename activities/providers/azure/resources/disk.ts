import { tag, type Disk } from '../ownership/arm.ts';
import { diskFindings, diskHolder, unreachableDisks } from '../ownership/disks.ts';
import { covers, earlier } from '../ownership/scope.ts';
import { API } from '../arm.ts';
import type { Look } from '../listing.ts';
import { deleteChecked, existsAt, type Kind } from '../resource-type.ts';

/** A storage class can put disks in any group, so the environment's are also read by their ids. */
export function readDisks(look: Look): Promise<Disk[]> {
  const { site } = look;
  const volumes = site.scope.volumes.filter(
    ({ decision, claim }) => decision === 'goes' || (claim && covers(site, claim.namespace)),
  );
  return look.all<Disk>('Microsoft.Compute/disks', API.disks, {
    groups: (site.scope.unboundClaims ?? []).flatMap(
      ({ storageClass }) => tag({ tags: storageClass?.parameters }, 'resourceGroup') ?? [],
    ),
    ids: [
      ...volumes.map(({ handle }) => handle),
      ...earlier(site, 'Disk').map(({ resource }) => resource.cloudId),
    ],
  });
}

export const disk: Kind = {
  names: ['Disk'],
  find: async (look, found) => [
    ...found,
    ...diskFindings(look.site, await readDisks(look)),
    ...unreachableDisks(look.site, look.arm.subscription),
  ],
  exists: (resource, { arm }) => existsAt(arm, resource, API.disks),
  remove: (finding, { arm }) =>
    deleteChecked<Disk>(arm, finding, API.disks, (current) => {
      const holder = diskHolder(current);
      return holder ? { waiting: `It is still held by ${holder}.` } : undefined;
    }),
};
