// A Service's share of a load balancer. The balancer itself always stays.
import { describe, type Named } from '../../../../model/resource.ts';
import { count, listOf } from '../../../../model/text.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { same, type BalancerPart, type LoadBalancer } from './arm.ts';
import { frontendUid, isClusters, partsOf, rulesUid, usersOf } from './balancer-parts.ts';
import { ipVerdict, type Network } from './public-ips.ts';
import {
  addressesOf,
  goingServices,
  prefixIn,
  prefixOf,
  services,
  taggedServices,
  usesAddress,
  usesIp,
} from './services.ts';
import { coversAll, keep, markVerdict, resourceOf, type Site, type Verdict } from './scope.ts';

/** The prefixes whose parts go, each with its Services where their names are known. */
type Going = Map<string, Named[]>;

export function balancerFindings(site: Site, network: Network): CloudFinding[] {
  return network.balancers.flatMap((balancer) => {
    const going = goingPrefixes(site, network, balancer);
    const findings = [
      ...[...going].flatMap(([prefix, owners]) => rulesFinding(site, balancer, prefix, owners)),
      ...frontendFindings(site, network, balancer, going),
    ];
    const marked = markVerdict(balancer, `Load balancer ${balancer.name}`);
    return findings.map((one) => (one.decision === 'delete' ? { ...one, ...marked } : one));
  });
}

function ipOf({ ips }: Network, frontend: BalancerPart) {
  return ips.find(({ id }) => same(id, frontend.properties?.publicIPAddress?.id));
}

function goingPrefixes(site: Site, network: Network, balancer: LoadBalancer): Going {
  const {
    frontendIPConfigurations = [],
    loadBalancingRules = [],
    probes = [],
  } = balancer.properties;
  const going = goingServices(site);
  const staying = new Set(services(site, 'stays').map(({ uid }) => prefixOf(uid)));
  const add = (parts: BalancerPart[], owners: Named[]) => {
    for (const prefix of parts.map(({ name }) => prefixIn(name))) {
      if (prefix && !staying.has(prefix) && !going.has(prefix)) going.set(prefix, owners);
    }
  };
  // A Service that went before the first look left no UID, but its IP still carries its name.
  for (const frontend of frontendIPConfigurations) {
    const ip = ipOf(network, frontend);
    if (ip && ipVerdict(site, ip, network)?.decision === 'delete') {
      add([frontend, ...usersOf(balancer, frontend)], taggedServices(ip));
    }
  }
  if (coversAll(site) && isClusters(site, balancer)) {
    add([...frontendIPConfigurations, ...loadBalancingRules, ...probes], []);
  }
  return going;
}

function whose(owners: Named[]): string {
  return owners.length > 0 ? listOf(owners.map(describe)) : 'a Service that no longer exists';
}

function rulesFinding(site: Site, balancer: LoadBalancer, prefix: string, owners: Named[]) {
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
      account: site.account,
    },
    decision: 'delete',
    reason: `${parts} on load balancer ${balancer.name} carry the UID of ${whose(owners)}.`,
    owners,
    after: [],
    contents: [
      ...rules.map((rule) =>
        resourceOf(site, 'LoadBalancerRule', { id: rule.id, name: rule.name }),
      ),
      ...probes.map(({ id, name }) => resourceOf(site, 'LoadBalancerProbe', { id, name })),
    ],
    memo: { balancer: balancer.id, prefix },
  };
  return [finding];
}

function frontendFindings(site: Site, network: Network, balancer: LoadBalancer, going: Going) {
  const frontends = balancer.properties.frontendIPConfigurations ?? [];
  const goes = (part: BalancerPart) => going.has(prefixIn(part.name) ?? '');
  const ownRule = (part: BalancerPart) =>
    goes(part) && balancer.properties.loadBalancingRules?.includes(part);

  const findings = frontends.flatMap((frontend): CloudFinding[] => {
    const rules = usersOf(balancer, frontend);
    if (!goes(frontend) && !rules.some(ownRule)) return [];
    const ip = ipOf(network, frontend);
    const address = frontend.properties?.privateIPAddress;
    const users = site.scope.exposures.filter(
      (one) =>
        one.decision === 'stays' && (usesAddress(one, address) || (ip && usesIp(site, one, ip))),
    );
    const others = [
      ...users.map(describe),
      ...rules.filter((rule) => !ownRule(rule)).map(({ name }) => `rule ${name}`),
    ];
    const prefix = prefixIn(frontend.name) ?? '';
    const owners = going.get(prefix) ?? [];
    let verdict: Verdict = {
      decision: 'delete',
      reason: `It carries the UID of ${whose(owners)}.`,
    };
    if (!goes(frontend)) verdict = keep('It was not made for a Service that goes.');
    if (others.length > 0) verdict = keep(`It is still used by ${listOf(others)}.`);

    const ipGoes = ip && ipVerdict(site, ip, network)?.decision === 'delete';
    const prefixes = new Set(rules.filter(ownRule).map(({ name }) => prefixIn(name) ?? ''));
    const reason = 'Azure does not remove a frontend that a rule uses.';
    return [
      {
        ...verdict,
        resource: {
          ...resourceOf(site, 'LoadBalancerFrontend', { id: frontend.id, name: frontend.name }),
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
