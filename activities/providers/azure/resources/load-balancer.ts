import pLimit, { type LimitFunction } from 'p-limit';
import { keep, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { describe, type Named } from '../../../../model/resource.ts';
import { count, listOf } from '../../../../model/text.ts';
import { CHANGED, type WriteOutcome } from '../../resource-type.ts';
import { API, type Arm } from '../arm.ts';
import { existsAt } from '../exists.ts';
import { begin, follow } from '../operations.ts';
import { same, uidOf, type BalancerPart, type LoadBalancer } from '../ownership/arm.ts';
import {
  frontendUid,
  isClusters,
  partsOf,
  partUids,
  rulesUid,
  usersOf,
  without,
} from '../ownership/balancer-parts.ts';
import {
  byProtectionTag,
  coversAll,
  resourceOf,
  type AzureRuleContext,
} from '../ownership/scope.ts';
import {
  addressesOf,
  goingServices,
  prefixIn,
  prefixOf,
  services,
  taggedServices,
  usesAddress,
  usesIp,
} from '../ownership/services.ts';
import type { AzureResourceType } from '../resource-type.ts';
import { decideIp, type Network } from './public-ip.ts';

/** Edits of one balancer would only spoil each other's ETags, so this process takes them in turn. */
const queues = new Map<string, LimitFunction>();

/** Listed with the public IPs, which are found through their frontends. */
export const loadBalancerParts: AzureResourceType = {
  kinds: [
    'LoadBalancer',
    'LoadBalancerRules',
    'LoadBalancerFrontend',
    'LoadBalancerRule',
    'LoadBalancerProbe',
  ],
  // Writing a balancer back needs the right to join all that it refers to.
  permissions: [
    {
      policy: 'teardown',
      actions: [
        'Microsoft.Network/loadBalancers/read',
        'Microsoft.Network/loadBalancers/write',
        'Microsoft.Network/publicIPAddresses/join/action',
        'Microsoft.Network/publicIPPrefixes/join/action',
        'Microsoft.Network/virtualNetworks/subnets/join/action',
        // A backend pool that holds IP addresses names their network, or their subnet.
        'Microsoft.Network/virtualNetworks/joinLoadBalancer/action',
        'Microsoft.Network/virtualNetworks/subnets/joinLoadBalancer/action',
        'Microsoft.Network/locations/operations/read',
        'Microsoft.Network/locations/operationResults/read',
      ],
    },
  ],
  decide: (inventory, context) => balancerFindings(context, inventory),
  async exists(resource, session) {
    const { kind, uid } = resource;
    if (kind === 'LoadBalancer') return existsAt(resource, session, API.network);
    const [id = ''] = /^.+?\/loadbalancers\/[^/#]+/.exec(uid) ?? [];
    const balancer = await session.arm.get<LoadBalancer>(id, API.network);
    return balancer !== undefined && partUids(balancer).includes(uid);
  },
  async remove(finding, { arm }) {
    const id = finding.memo?.balancer ?? '';
    const queue = queues.get(id) ?? pLimit(1);
    queues.set(id, queue);
    try {
      return await queue(() => takeOff(arm, id, finding));
    } finally {
      if (queue.activeCount + queue.pendingCount === 0) queues.delete(id);
    }
  },
};

/** What is left of the finding on the balancer as it is now. */
function partsLeft({ resource, memo }: CloudFinding, balancer: LoadBalancer): BalancerPart[] {
  if (!resource.uid.startsWith(`${uidOf(balancer)}/`)) return [];
  if (resource.kind === 'LoadBalancerRules') {
    const { rules, probes } = partsOf(balancer, memo?.prefix ?? '');
    return [...rules, ...probes];
  }
  const frontends = balancer.properties.frontendIPConfigurations ?? [];
  return frontends.filter(({ id }) => frontendUid(balancer, id) === resource.uid);
}

async function takeOff(arm: Arm, id: string, finding: CloudFinding): Promise<WriteOutcome> {
  const read = () => arm.get<LoadBalancer>(id, API.network);
  const busy = ({ properties }: LoadBalancer) =>
    ['Updating', 'Deleting'].includes(properties.provisioningState ?? '');
  if (finding.memo?.operation) {
    return follow(arm, finding, async () => {
      const balancer = await read();
      if (!balancer || partsLeft(finding, balancer).length === 0) return 'gone';
      return busy(balancer) ? 'changing' : 'there';
    });
  }

  const balancer = await read();
  const parts = balancer ? partsLeft(finding, balancer) : [];
  if (!balancer || parts.length === 0) return 'done';
  // A second write would cancel the first, which may be the controller's, for another Service.
  if (busy(balancer)) return { waiting: `Load balancer ${balancer.name} is being updated.` };
  const edited = without(balancer, parts);
  const [user] = parts.flatMap((part) => usersOf(edited, part));
  if (user) return { waiting: `Rule ${user.name} still uses it.` };
  if (byProtectionTag(balancer) || edited.properties.frontendIPConfigurations?.length === 0)
    return CHANGED;
  if (!balancer.etag)
    throw new Error(`Azure gave no ETag for ${id}, so it cannot be edited safely`);

  const write = { body: edited, headers: { 'if-match': balancer.etag } };
  return begin(finding, () => arm.send('put', arm.url(id, API.network), write));
}

/** The prefixes whose parts go, each with its Services where their names are known. */
type Going = Map<string, Named[]>;

function balancerFindings(context: AzureRuleContext, network: Network): CloudFinding[] {
  return network.balancers.flatMap((balancer) => {
    const going = goingPrefixes(context, network, balancer);
    const findings = [
      ...[...going].flatMap(([prefix, owners]) => rulesFinding(context, balancer, prefix, owners)),
      ...frontendFindings(context, network, balancer, going),
    ];
    const tagged = byProtectionTag(balancer, `Load balancer ${balancer.name}`);
    return findings.map((one) => (one.decision === 'delete' ? { ...one, ...tagged } : one));
  });
}

function ipOf({ ips }: Network, frontend: BalancerPart) {
  return ips.find(({ id }) => same(id, frontend.properties?.publicIPAddress?.id));
}

function goingPrefixes(context: AzureRuleContext, network: Network, balancer: LoadBalancer): Going {
  const {
    frontendIPConfigurations = [],
    loadBalancingRules = [],
    probes = [],
  } = balancer.properties;
  const going = goingServices(context);
  const staying = new Set(services(context, 'stays').map(({ uid }) => prefixOf(uid)));
  const add = (parts: BalancerPart[], owners: Named[]) => {
    for (const prefix of parts.map(({ name }) => prefixIn(name))) {
      if (prefix && !staying.has(prefix) && !going.has(prefix)) going.set(prefix, owners);
    }
  };
  // A Service that went before planning left no UID, but its IP still carries its name.
  for (const frontend of frontendIPConfigurations) {
    const ip = ipOf(network, frontend);
    if (ip && decideIp(context, ip, network)?.decision === 'delete') {
      add([frontend, ...usersOf(balancer, frontend)], taggedServices(ip));
    }
  }
  if (coversAll(context) && isClusters(context, balancer)) {
    add([...frontendIPConfigurations, ...loadBalancingRules, ...probes], []);
  }
  return going;
}

function whose(owners: Named[]): string {
  return owners.length > 0 ? listOf(owners.map(describe)) : 'a Service that no longer exists';
}

function rulesFinding(
  context: AzureRuleContext,
  balancer: LoadBalancer,
  prefix: string,
  owners: Named[],
) {
  const { rules, probes } = partsOf(balancer, prefix);
  if (rules.length + probes.length === 0) return [];
  const parts = `${count(rules.length, 'rule')} and ${count(probes.length, 'probe')}`;
  const finding: CloudFinding = {
    // No cloudId: the balancer's would tell a state file that the balancer is gone.
    resource: {
      system: 'azure',
      kind: 'LoadBalancerRules',
      name: `${balancer.name}/${prefix}`,
      uid: rulesUid(balancer, prefix),
      account: context.account,
    },
    decision: 'delete',
    reason: `${parts} on load balancer ${balancer.name} carry the UID of ${whose(owners)}.`,
    owners,
    after: [],
    contents: [
      ...rules.map((rule) =>
        resourceOf(context, 'LoadBalancerRule', { id: rule.id, name: rule.name }),
      ),
      ...probes.map(({ id, name }) => resourceOf(context, 'LoadBalancerProbe', { id, name })),
    ],
    memo: { balancer: balancer.id, prefix },
  };
  return [finding];
}

function frontendFindings(
  context: AzureRuleContext,
  network: Network,
  balancer: LoadBalancer,
  going: Going,
) {
  const frontends = balancer.properties.frontendIPConfigurations ?? [];
  const goes = (part: BalancerPart) => going.has(prefixIn(part.name) ?? '');
  const ownRule = (part: BalancerPart) =>
    goes(part) && balancer.properties.loadBalancingRules?.includes(part);

  const findings = frontends.flatMap((frontend): CloudFinding[] => {
    const rules = usersOf(balancer, frontend);
    if (!goes(frontend) && !rules.some(ownRule)) return [];
    const ip = ipOf(network, frontend);
    const address = frontend.properties?.privateIPAddress;
    const users = context.scope.exposures.filter(
      (one) =>
        one.decision === 'stays' && (usesAddress(one, address) || (ip && usesIp(context, one, ip))),
    );
    const others = [
      ...users.map(describe),
      ...rules.filter((rule) => !ownRule(rule)).map(({ name }) => `rule ${name}`),
    ];
    const prefix = prefixIn(frontend.name) ?? '';
    const owners = going.get(prefix) ?? [];
    let decided: ResourceDecision = {
      decision: 'delete',
      reason: `It carries the UID of ${whose(owners)}.`,
    };
    if (!goes(frontend)) decided = keep('It was not made for a Service that goes.');
    if (others.length > 0) decided = keep(`It is still used by ${listOf(others)}.`);

    const ipGoes = ip && decideIp(context, ip, network)?.decision === 'delete';
    const prefixes = new Set(rules.filter(ownRule).map(({ name }) => prefixIn(name) ?? ''));
    const reason = 'Azure does not remove a frontend that a rule uses.';
    return [
      {
        ...decided,
        resource: {
          ...resourceOf(context, 'LoadBalancerFrontend', { id: frontend.id, name: frontend.name }),
          name: `${balancer.name}/${frontend.name}`,
          uid: frontendUid(balancer, frontend.id),
        },
        owners,
        after: [...prefixes].map((one) => ({ uid: rulesUid(balancer, one), reason })),
        addresses: [...(address ? [address] : []), ...(ipGoes ? addressesOf(ip) : [])],
        memo: { balancer: balancer.id, ...(goes(frontend) && { prefix }) },
      },
    ];
  });

  const toDelete = findings.filter(({ decision }) => decision === 'delete');
  const last = toDelete.length === frontends.length ? toDelete.at(-1) : undefined;
  const needed = keep(`Load balancer ${balancer.name} stays, and cannot lose its last frontend.`);
  return findings.map((one) => (one === last ? { ...one, ...needed } : one));
}
