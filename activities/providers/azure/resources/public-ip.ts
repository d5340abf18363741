import type { LoadBalancer, PublicIp } from '../ownership/arm.ts';
import { holderOf, ipFindings, type Network } from '../ownership/public-ips.ts';
import { IP_GROUP_ANNOTATION, services, serviceTag } from '../ownership/services.ts';
import { earlier } from '../ownership/scope.ts';
import { API } from '../arm.ts';
import type { AzureSession } from '../session.ts';
import { CHANGED, deleteChecked, existsAt, type AzureResourceType } from '../resource-type.ts';

/** The cluster's balancers, and its IPs in whichever group an annotation put them. */
export async function readNetwork(session: AzureSession): Promise<Network> {
  const { context } = session;
  const balancers = await session.all<LoadBalancer>('Microsoft.Network/loadBalancers', API.network);
  const frontends = balancers.flatMap((one) => one.properties.frontendIPConfigurations ?? []);
  const ips = await session.all<PublicIp>('Microsoft.Network/publicIPAddresses', API.network, {
    groups: services(context, 'goes').flatMap(
      ({ annotations }) => annotations[IP_GROUP_ANNOTATION]?.trim() ?? [],
    ),
    ids: [
      ...frontends.map((one) => one.properties?.publicIPAddress?.id),
      ...earlier(context, 'PublicIP').map(({ resource }) => resource.cloudId),
    ],
  });
  return { balancers, ips };
}

export const publicIp: AzureResourceType = {
  names: ['PublicIP'],
  find: async (session, found) => [
    ...found,
    ...ipFindings(session.context, await readNetwork(session), found),
  ],
  exists: (resource, { arm }) => existsAt(arm, resource, API.network),
  remove: (finding, { arm }) =>
    deleteChecked<PublicIp>(arm, finding, API.network, (ip) => {
      if (serviceTag(ip) !== finding.memo?.services) return CHANGED;
      const holder = holderOf(ip);
      return holder ? { waiting: `It is still attached to ${holder}.` } : undefined;
    }),
};
