import { groupIn, same, type ArmResource } from '../../model/cloud/azure/arm.ts';
import type { ManagedClusterStatus } from '../cloud/ports.ts';
import { aksId, getCluster, listClusters, type AksName } from './aks.ts';
import { API, type Arm } from './arm.ts';

export async function aksStatus(arm: Arm, at: AksName): Promise<ManagedClusterStatus> {
  await arm.verify();
  const cluster = await getCluster(arm, at);
  if (!cluster) {
    return { state: 'gone', cloudId: aksId(arm, at), evidence: await proveGone(arm, at) };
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
export async function proveGone(arm: Arm, { resourceGroup, name }: AksName): Promise<string> {
  const subscription = `subscription ${arm.account.subscriptionId}`;
  if (await arm.get<ArmResource>(arm.group(resourceGroup), API.resources)) {
    return `Resource group ${resourceGroup} of ${subscription} has no AKS cluster ${name}.`;
  }
  const namesake = (await listClusters(arm)).find((one) => same(one.name, name));
  if (namesake) {
    throw new Error(
      `Cannot tell whether AKS cluster ${name} is gone: resource group ${resourceGroup} does not exist, but ${groupIn(namesake.id ?? '')} has a cluster of that name`,
    );
  }
  return `There is no resource group ${resourceGroup}, and no AKS cluster ${name}, in ${subscription}.`;
}
