import { isToBeDeleted } from '../../../model/cloud/decision.ts';
import type { CloudResources } from '../resource-type.ts';
import { armFor, type AzureConnection } from './arm.ts';
import { underLocks } from './ownership/locks.ts';
import { azureListing } from './ownership/near-matches.ts';
import { replacement, stamped } from './ownership/replacement.ts';
import type { AzureInventory } from './ownership/scope.ts';
import { listLocks, openSession, type AzureSession } from './session.ts';

/** What all of Azure's resource types share. */
export const clusterResources: Omit<
  CloudResources<AzureConnection, AzureSession, AzureInventory>,
  'types'
> = {
  open: (armWith, settings, scope, signal) => openSession(armWith(signal), settings, scope),

  async withSignal(session, signal) {
    const { accountName, account } = session.arm;
    return { ...session, arm: armFor(accountName, account, signal) };
  },

  replacement: ({ context, cluster }) => replacement(context, cluster),

  async review(findings, { arm, context, cluster }) {
    const toDelete = findings.filter(isToBeDeleted);
    const ids = toDelete.map(({ resource, memo }) => memo?.balancer ?? resource.cloudId);
    const locks = toDelete.length > 0 ? await listLocks(arm, ids) : [];
    return findings.map((one) => underLocks(stamped(context, one, cluster), locks));
  },

  nearMatches: (inventory, { context }) =>
    azureListing(context, context.subscription, inventory, inventory.disks),
};
