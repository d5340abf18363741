import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { CLUSTER, type ClusterExtras, type World } from './deletes.ts';
import type { BasicSeeds, Tags } from './seed-resources.ts';
import { seedBalancers } from './seed-services.ts';
import { groupId, newEtag } from './store.ts';

export interface AksOptions extends ClusterExtras {
  resourceGroup?: string;
  tags?: Tags;
  /** Its kubeconfig asks for kubelogin, and holds no credentials. */
  entra?: boolean;
  lockedDown?: boolean;
}

export type LabAks = ReturnType<typeof seedAks>;

/** A cluster and its node resource group. Seeding a name again replaces both. */
export function seedAks(world: World, seed: BasicSeeds, name: string, options: AksOptions = {}) {
  const { resourceGroup = 'clusters', tags = {}, entra, lockedDown } = options;
  const nodeGroup = `MC_${resourceGroup}_${name}_westeurope`;
  const id = `${groupId(resourceGroup)}/providers/${CLUSTER}/${name}`;
  world.store.remove(groupId(nodeGroup));
  const nodeGroupId = seed.group(nodeGroup, { managedBy: id });

  const add = (type: string, called: string, more = {}) =>
    seed.resource(nodeGroup, type, called, more);
  add('Microsoft.Compute/virtualMachineScaleSets', 'aks-system-1-vmss', {
    tags: { 'aks-managed-poolName': 'system' },
  });
  add('Microsoft.Network/networkSecurityGroups', 'aks-agentpool-12345678-nsg');
  const kubelet = add('Microsoft.ManagedIdentity/userAssignedIdentities', `${name}-agentpool`);
  const outboundIp = seed.publicIp(nodeGroup, randomUUID(), {
    'aks-managed-type': 'aks-slb-managed-outbound-ip',
  }).id;

  seed.resource(resourceGroup, CLUSTER, name, {
    tags,
    eTag: newEtag(),
    systemData: { createdAt: new Date().toISOString() },
    properties: {
      resourceUID: randomUUID(),
      nodeResourceGroup: nodeGroup,
      powerState: { code: 'Running' },
      fqdn: fqdnOf(options.kubeconfig),
      identityProfile: { kubeletidentity: { resourceId: kubelet } },
      networkProfile: { loadBalancerProfile: { effectiveOutboundIPs: [{ id: outboundIp }] } },
      ...(entra && { aadProfile: { managed: true }, disableLocalAccounts: true }),
      ...(lockedDown && { nodeResourceGroupProfile: { restrictionLevel: 'ReadOnly' } }),
    },
  });
  world.clusters.set(world.store.require(id), options);

  return {
    id,
    name,
    nodeGroup,
    nodeGroupId,
    outboundIp,
    /** For a cluster's `cloud` in the config, beside `account` and `allowDelete`. */
    cloud: { clusterName: name, managed: 'aks' as const, resourceGroup },
    ...seedBalancers(world.store, seed, nodeGroup, outboundIp),
  };
}

/** The lab cluster's own address, port included, so that nothing is ever led off loopback. */
function fqdnOf(kubeconfig: string | undefined): string | undefined {
  if (!kubeconfig) return undefined;
  return new URL(JSON.parse(readFileSync(kubeconfig, 'utf8')).clusters[0].cluster.server).host;
}
