import { groupIn, nameIn } from './ownership/arm.ts';
import type { AzureAccount } from './settings.ts';
import { BadInput } from '../../../model/errors.ts';
import type { CloudAccount } from '../provider.ts';
import { aksId, listClusters } from './aks.ts';
import { API, armFor } from './arm.ts';
import { listGroups } from './session.ts';

export function azureAccount(accountName: string, account: AzureAccount): CloudAccount {
  async function verified(signal: AbortSignal) {
    const arm = armFor(accountName, account, signal);
    await arm.verify();
    return arm;
  }
  return {
    async verify(signal) {
      await verified(signal);
    },

    async managedClusters(signal) {
      const clusters = await listClusters(await verified(signal));
      return clusters.map(({ id = '', systemData, tags = {} }) => ({
        name: nameIn(id),
        resourceGroup: groupIn(id),
        createdAt: systemData?.createdAt?.toISOString(),
        tags,
      }));
    },

    // On AKS every controller's tag says "kubernetes". Only a node resource group names its cluster.
    async taggedClusterNames(signal) {
      const groups = await listGroups(await verified(signal));
      const names = groups.flatMap(
        ({ managedBy = '' }) => /\/managedClusters\/([^/]+)$/i.exec(managedBy)?.[1] ?? [],
      );
      return [...new Set(names)].toSorted();
    },

    // A merge, so that no tag that someone else set meanwhile is lost.
    async tagCluster({ name, resourceGroup }, tags, signal) {
      if (!resourceGroup) throw new BadInput(`AKS cluster ${name} needs a resource group`);
      const arm = await verified(signal);
      const id = `${aksId(arm, { resourceGroup, name })}/providers/Microsoft.Resources/tags/default`;
      const spelled = Object.entries(tags).map(([key, value]) => [key.replaceAll('/', '-'), value]);
      const body = { operation: 'Merge', properties: { tags: Object.fromEntries(spelled) } };
      await arm.send('patch', arm.url(id, API.resources), { body });
    },
  };
}
