import { BadInput } from '../../../model/errors.ts';
import type { ManagedClusterService } from '../provider.ts';
import { aksId, listClusters } from './aks.ts';
import { API, type AzureConnection } from './arm.ts';
import { aksKubeconfig } from './kubeconfig.ts';
import { aksStatus } from './managed-cluster.ts';
import { groupIn, nameIn } from './ownership/arm.ts';
import { aksName, listGroups } from './session.ts';

async function verified(armWith: AzureConnection, signal: AbortSignal) {
  const arm = armWith(signal);
  await arm.verify();
  return arm;
}

export const managedClusters: ManagedClusterService<AzureConnection> = {
  kind: 'aks',
  locatedBy: ['resourceGroup'],
  permissions: [
    {
      policy: 'teardown',
      actions: [
        'Microsoft.ContainerService/managedClusters/read',
        'Microsoft.ContainerService/managedClusters/listClusterUserCredential/action',
      ],
    },
    { policy: 'clusters', actions: ['Microsoft.Resources/tags/write'] },
  ],

  open: (armWith, settings) => ({
    status: async (signal) => aksStatus(armWith(signal), aksName(settings)),
    kubeconfig: async (signal) => aksKubeconfig(armWith(signal), aksName(settings)),
  }),

  async list(armWith, signal) {
    const clusters = await listClusters(await verified(armWith, signal));
    return clusters.map(({ id = '', systemData, tags = {} }) => ({
      name: nameIn(id),
      resourceGroup: groupIn(id),
      createdAt: systemData?.createdAt?.toISOString(),
      tags,
    }));
  },

  // On AKS every controller's tag says "kubernetes". Only a node resource group names its cluster.
  async taggedNames(armWith, signal) {
    const groups = await listGroups(await verified(armWith, signal));
    const names = groups.flatMap(
      ({ managedBy = '' }) => /\/managedClusters\/([^/]+)$/i.exec(managedBy)?.[1] ?? [],
    );
    return [...new Set(names)].toSorted();
  },

  // A merge, so that no tag that someone else set meanwhile is lost.
  async tag(armWith, { name, resourceGroup }, tags, signal) {
    if (!resourceGroup) throw new BadInput(`AKS cluster ${name} needs a resource group`);
    const arm = await verified(armWith, signal);
    const id = `${aksId(arm, { resourceGroup, name })}/providers/Microsoft.Resources/tags/default`;
    const spelled = Object.entries(tags).map(([key, value]) => [key.replaceAll('/', '-'), value]);
    const body = { operation: 'Merge', properties: { tags: Object.fromEntries(spelled) } };
    await arm.send('patch', arm.url(id, API.resources), { body });
  },
};
