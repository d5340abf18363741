import { CannotTell } from '../../../model/errors.ts';
import type { ManagedClusterStatus } from '../provider.ts';
import { aksId, getCluster, listClusters, type AksName } from './aks.ts';
import { API, type Arm } from './arm.ts';
import { groupIn, same, type ArmResource } from './ownership/arm.ts';

export async function aksStatus(arm: Arm, at: AksName): Promise<ManagedClusterStatus> {
  await arm.verify();
  const cluster = await getCluster(arm, at);
  if (!cluster) {
    return { state: 'gone', cloudId: aksId(arm, at), ...(await proveGone(arm, at)) };
  }
  const { id, identity, state, stopped, fqdn, createdAt, tags } = cluster;
  return {
    state: 'exists',
    cloudId: id,
    identity,
    status: stopped && state === 'Succeeded' ? 'Stopped' : state,
    deleting: same(state, 'Deleting'),
    server: fqdn && `https://${fqdn}`,
    createdAt,
    tags,
  };
}

/** In a verified subscription. A mistyped resource group gives a 404, as a deleted one does. */
async function proveGone(arm: Arm, { resourceGroup, name }: AksName) {
  const subscription = `subscription ${arm.account.subscriptionId}`;
  const namesake = (await listClusters(arm)).find((one) => same(one.name, name));
  const elsewhere = namesake && `${groupIn(namesake.id ?? '')} has a cluster of that name`;
  if (await arm.get<ArmResource>(arm.group(resourceGroup), API.resources)) {
    const evidence = `Resource group ${resourceGroup} of ${subscription} has no AKS cluster ${name}.`;
    return { evidence, doubt: elsewhere && `${evidence} But ${elsewhere}.` };
  }
  if (elsewhere) {
    throw new CannotTell(
      `Cannot tell whether AKS cluster ${name} is gone: resource group ${resourceGroup} does not exist, but ${elsewhere}`,
    );
  }
  return {
    evidence: `There is no resource group ${resourceGroup}, and no AKS cluster ${name}, in ${subscription}.`,
  };
}
