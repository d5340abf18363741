import { keep, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { keptForUser, stillKeptForUser } from '../../../../model/cloud/scope.ts';
import { hasProtection } from '../../../../model/protection.ts';
import { describe } from '../../../../model/resource.ts';
import { listOf } from '../../../../model/text.ts';
import { CHANGED } from '../../resource-type.ts';
import { API } from '../arm.ts';
import { existsAt } from '../exists.ts';
import { isWithin, same, uidOf, type LoadBalancer, type PublicIp } from '../ownership/arm.ts';
import { frontendUid, isClusters } from '../ownership/balancer-parts.ts';
import {
  byProtectionTag,
  covers,
  earlier,
  groupGoes,
  inGroup,
  resourceOf,
  type AzureRuleContext,
} from '../ownership/scope.ts';
import {
  addressesOf,
  clusterTag,
  goingServices,
  IP_GROUP_ANNOTATION,
  prefixInIpName,
  prefixOf,
  serviceGoes,
  services,
  serviceTag,
  taggedServices,
  usesIp,
} from '../ownership/services.ts';
import { deleteChecked, type AzureResourceType } from '../resource-type.ts';
import type { AzureSession } from '../session.ts';

/** The cluster's balancers, and its IPs in whichever group an annotation put them. */
async function readNetwork(session: AzureSession): Promise<Network> {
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
  kinds: ['PublicIP'],
  permissions: [
    {
      policy: 'teardown',
      actions: [
        'Microsoft.Network/publicIPAddresses/read',
        'Microsoft.Network/publicIPAddresses/delete',
        'Microsoft.Network/locations/operations/read',
        'Microsoft.Network/locations/operationResults/read',
      ],
    },
  ],
  hostnames: /\.cloudapp\.azure\.com$/,
  list: readNetwork,
  decide: (inventory, context, frontends) => ipFindings(context, inventory, frontends),
  exists: (resource, session) => existsAt(resource, session, API.network),
  remove: (finding, { arm }) =>
    deleteChecked<PublicIp>(arm, finding, API.network, (ip) => {
      if (serviceTag(ip) !== finding.memo?.services) return CHANGED;
      const holder = holderOf(ip);
      return holder ? { waiting: `It is still attached to ${holder}.` } : undefined;
    }),
};

export interface Network {
  ips: PublicIp[];
  balancers: LoadBalancer[];
}

export function holderOf({ properties }: PublicIp): string | undefined {
  return properties.ipConfiguration?.id ?? properties.natGateway?.id;
}

/** Another cluster can have a Service of the same name, so the service tag alone is no proof. */
function madeByCluster(
  context: AzureRuleContext,
  ip: PublicIp,
  balancers: LoadBalancer[],
): boolean {
  const holder = holderOf(ip) ?? '';
  const names = context.aks ? ['kubernetes', context.clusterName] : [context.clusterName];
  const named = names.some((name) => same(name, clusterTag(ip)));
  return (
    goingServices(context).has(prefixInIpName(ip.name) ?? '') ||
    (named && inGroup(context, ip.id)) ||
    (named && balancers.some((one) => isClusters(context, one) && isWithin(holder, one.id))) ||
    earlier(context, 'PublicIP').some(
      ({ resource, memo }) => resource.uid === uidOf(ip) && memo?.services,
    )
  );
}

/** Whose the IP is, whatever it is attached to. Nothing for a neighbour's. */
export function decideIp(
  context: AzureRuleContext,
  ip: PublicIp,
  { balancers }: Network,
): ResourceDecision | undefined {
  const owners = taggedServices(ip);
  if (owners.length === 0 || !madeByCluster(context, ip, balancers)) {
    if (!services(context, 'goes').some((one) => usesIp(context, one, ip))) return undefined;
    return keep('No tag shows that this cluster made it, so it belongs to whoever supplied it.');
  }
  const others = owners.filter((one) => !serviceGoes(context, one));
  const covered = owners.some(({ namespace }) => covers(context, namespace));
  if (others.length === owners.length && !covered) return undefined;

  const users = context.scope.exposures.filter(
    (one) =>
      one.decision === 'stays' &&
      (usesIp(context, one, ip) || prefixOf(one.uid) === prefixInIpName(ip.name)),
  );
  const staying = [...new Set([...others, ...users].map(describe))];
  if (staying.length > 0) return keptForUser(`It is still used by ${listOf(staying)}.`);
  const before = stillKeptForUser(context.scope, uidOf(ip));
  if (before) return keptForUser(before.reason);
  const reason = `Its service tag names only ${listOf(owners.map(describe))}.`;
  return byProtectionTag(ip) ?? { decision: 'delete', reason };
}

/** `frontends` are the findings on the load balancers. */
function ipFindings(context: AzureRuleContext, network: Network, frontends: CloudFinding[]) {
  return network.ips.flatMap((ip): CloudFinding[] => {
    const decided = decideIp(context, ip, network);
    if (!decided) return [];
    const ours = madeByCluster(context, ip, network.balancers);
    const finding: CloudFinding = {
      ...decided,
      resource: resourceOf(context, 'PublicIP', ip),
      owners: ours ? taggedServices(ip) : [],
      after: [],
      addresses: addressesOf(ip),
      createdAt: ip.createdTime,
      keepsDns: ours && hasProtection('retain', ip.tags),
      memo: { keptForUser: '', ...decided.memo, services: ours ? serviceTag(ip) : '' },
    };
    const holder = holderOf(ip);
    if (decided.decision !== 'delete' || !holder) return [finding];

    const balancer = network.balancers.find(({ id }) => isWithin(holder, id));
    const parts = balancer?.properties.frontendIPConfigurations;
    const uid = balancer && frontendUid(balancer, holder);
    const frontend = frontends.find(({ resource }) => resource.uid === uid);
    if (uid && frontend?.decision === 'delete') {
      const reason = 'Azure does not delete an IP that a frontend uses.';
      return [{ ...finding, after: [{ uid, reason }] }];
    }
    // The frontend has been taken off the balancer, and the IP does not show that yet.
    if (balancer && !parts?.some(({ id }) => same(id, holder))) return [finding];
    const nodeGroup = context.group ?? earlier(context, 'ResourceGroup')[0]?.resource.cloudId;
    if (groupGoes(context) && nodeGroup && isWithin(holder, nodeGroup)) {
      return [{ ...finding, owners: [], phase: 'leftovers' }];
    }
    return [{ ...finding, ...keep(`It is attached to ${holder}, which stays.`) }];
  });
}
