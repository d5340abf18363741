import { listOf } from '../../../../model/text.ts';
import { decideDisks, DISK_DRIVERS, machinesOf, type Disk } from '../ownership/disks.ts';
import { deleteChecked, existsById, type GcpResourceType } from '../resource-type.ts';

/** Zonal and regional persistent disks. */
export const disk: GcpResourceType = {
  kinds: ['Disk'],
  permissions: [
    {
      policy: 'teardown',
      actions: ['compute.disks.list', 'compute.disks.get', 'compute.disks.delete'],
    },
  ],
  volumeDrivers: DISK_DRIVERS,
  list: async ({ google }) => ({ disks: await google.aggregated<Disk>('disks') }),
  decide: ({ disks }, context) => decideDisks(disks, context),
  exists: existsById,
  remove: (finding, { google }) =>
    deleteChecked<Disk>(google, finding, (current) => {
      if (current.status === 'DELETING') return { waiting: 'Compute is deleting it.' };
      const machines = machinesOf(current);
      return machines[0] ? { waiting: `It is attached to ${listOf(machines)}.` } : undefined;
    }),
};
