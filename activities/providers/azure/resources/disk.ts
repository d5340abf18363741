import { tag, type ManagedDisk } from '../ownership/arm.ts';
import { diskFindings, diskHolder, unreachableDisks } from '../ownership/disks.ts';
import { covers, earlier } from '../ownership/scope.ts';
import { API } from '../arm.ts';
import type { AzureSession } from '../session.ts';
import { deleteChecked, existsAt, type AzureResourceType } from '../resource-type.ts';

/** A storage class can put disks in any group, so the environment's are also read by their ids. */
export function readDisks(session: AzureSession): Promise<ManagedDisk[]> {
  const { context } = session;
  const volumes = context.scope.volumes.filter(
    ({ decision, claim }) => decision === 'goes' || (claim && covers(context, claim.namespace)),
  );
  return session.all<ManagedDisk>('Microsoft.Compute/disks', API.disks, {
    groups: (context.scope.unboundClaims ?? []).flatMap(
      ({ storageClass }) => tag({ tags: storageClass?.parameters }, 'resourceGroup') ?? [],
    ),
    ids: [
      ...volumes.map(({ handle }) => handle),
      ...earlier(context, 'Disk').map(({ resource }) => resource.cloudId),
    ],
  });
}

export const disk: AzureResourceType = {
  names: ['Disk'],
  find: async (session, found) => [
    ...found,
    ...diskFindings(session.context, await readDisks(session)),
    ...unreachableDisks(session.context, session.arm.subscription),
  ],
  exists: (resource, { arm }) => existsAt(arm, resource, API.disks),
  remove: (finding, { arm }) =>
    deleteChecked<ManagedDisk>(arm, finding, API.disks, (current) => {
      const holder = diskHolder(current);
      return holder ? { waiting: `It is still held by ${holder}.` } : undefined;
    }),
};
