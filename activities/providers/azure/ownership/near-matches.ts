// A cluster's resource group, in the form in which near matches are sought.
import type { CloudListing, ListedResource } from '../../../../model/cloud/near-matches.ts';
import type { Network } from '../resources/public-ip.ts';
import { groupIn, nameIn, same, type ManagedDisk } from './arm.ts';
import { frontendUid, isClusters } from './balancer-parts.ts';
import { resourceOf, type AzureRuleContext } from './scope.ts';
import { addressesOf, clusterTag, prefixIn, prefixInIpName, taggedServices } from './services.ts';

/** In a resource's id, or a node's provider id. */
const SUBSCRIPTION = /^(?:azure:\/\/)?\/subscriptions\/([^/]+)\//i;

export function azureListing(
  context: AzureRuleContext,
  subscription: string,
  { ips, balancers }: Network,
  disks: ManagedDisk[],
): CloudListing {
  const { clusterName } = context;
  const isOurName = (name?: string) =>
    same(name, clusterName) || (context.aks && same(name, 'kubernetes'));
  const resources: ListedResource[] = [
    ...ips.map((ip) => ({
      resource: resourceOf(context, 'PublicIP', ip),
      taggedFor: isOurName(clusterTag(ip)) ? clusterName : clusterTag(ip),
      madeFor: taggedServices(ip),
      addresses: addressesOf(ip),
      ownerUid: prefixInIpName(ip.name)?.slice(1),
    })),
    // A balancer has no tag for its cluster, but is named after it.
    ...balancers.flatMap((balancer) =>
      (balancer.properties.frontendIPConfigurations ?? []).flatMap(({ id, name, properties }) =>
        properties?.privateIPAddress
          ? {
              resource: {
                ...resourceOf(context, 'LoadBalancerFrontend', {
                  id,
                  name: `${balancer.name}/${name}`,
                }),
                uid: frontendUid(balancer, id),
              },
              taggedFor: isClusters(context, balancer)
                ? clusterName
                : balancer.name.replace(/-internal$/i, ''),
              madeFor: [],
              addresses: [properties.privateIPAddress],
              ownerUid: prefixIn(name)?.slice(1),
            }
          : [],
      ),
    ),
    // A disk's tags name no cluster.
    ...disks.map((disk) => ({
      resource: resourceOf(context, 'Disk', disk),
      madeFor: [],
      addresses: [disk.id],
    })),
  ];
  const group = groupIn(context.group ?? '');
  const isHere = (id: string) => same(SUBSCRIPTION.exec(id)?.[1], nameIn(subscription));
  return {
    setting: 'cloud.clusterName',
    configured: clusterName,
    resources,
    place: {
      name: `${group ? `the resource group ${group} of ` : ''}the account ${context.account}`,
      // Every AKS cluster tags its IPs alike, so tags do not show that this is the right group.
      confirmed: false,
      wouldList: (address, kind) => kind === 'Service' && /^[\d.]+$|:/.test(address),
      isHere,
      elsewhere(handle) {
        const named = SUBSCRIPTION.exec(handle)?.[1];
        return named && !isHere(handle) ? `the subscription ${named}` : undefined;
      },
    },
  };
}
