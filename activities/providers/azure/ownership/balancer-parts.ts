// Reading and editing a load balancer. An edit copies every field that it does not know.
import { nameIn, same, uidOf, type BalancerPart, type LoadBalancer } from './arm.ts';
import type { AzureRuleContext } from './scope.ts';
import { prefixIn } from './services.ts';

/** The names that the cloud provider gives to this cluster's balancers. */
export function isClusters(context: AzureRuleContext, { name }: LoadBalancer): boolean {
  const base = context.aks ? 'kubernetes' : context.clusterName;
  return same(name, base) || same(name, `${base}-internal`);
}

export function frontendUid(balancer: LoadBalancer, frontendId: string): string {
  return `${uidOf(balancer)}/frontends/${nameIn(frontendId).toLowerCase()}`;
}

export function rulesUid(balancer: LoadBalancer, prefix: string): string {
  return `${uidOf(balancer)}/rules/${prefix}`;
}

/** The uid of each part, as a finding or its contents would give it. */
export function partUids(balancer: LoadBalancer): string[] {
  const {
    frontendIPConfigurations = [],
    loadBalancingRules = [],
    probes = [],
  } = balancer.properties;
  const prefixes = [...loadBalancingRules, ...probes].flatMap(({ name }) => prefixIn(name) ?? []);
  const inUse = prefixes.filter(
    (prefix) => Object.values(partsOf(balancer, prefix)).flat().length > 0,
  );
  return [
    ...frontendIPConfigurations.map(({ id }) => frontendUid(balancer, id)),
    ...[...loadBalancingRules, ...probes].map(({ id }) => id.toLowerCase()),
    ...inUse.map((prefix) => rulesUid(balancer, prefix)),
  ];
}

/** Every rule, of any sort, that refers to the frontend. */
export function usersOf({ properties }: LoadBalancer, frontend: BalancerPart): BalancerPart[] {
  const { loadBalancingRules, outboundRules, inboundNatRules, inboundNatPools } = properties;
  return [loadBalancingRules, outboundRules, inboundNatRules, inboundNatPools]
    .flatMap((rules) => rules ?? [])
    .filter(({ properties: rule }) =>
      [rule?.frontendIPConfiguration, ...(rule?.frontendIPConfigurations ?? [])].some((one) =>
        same(one?.id, frontend.id),
      ),
    );
}

/** One Service's rules, and those of its probes that no other rule uses. */
export function partsOf({ properties }: LoadBalancer, prefix: string) {
  const own = ({ name }: BalancerPart) => prefixIn(name) === prefix;
  const all = properties.loadBalancingRules ?? [];
  const borrowed = (probe: BalancerPart) =>
    all.some((rule) => !own(rule) && same(rule.properties?.probe?.id, probe.id));
  const probes = (properties.probes ?? []).filter((probe) => own(probe) && !borrowed(probe));
  return { rules: all.filter(own), probes };
}

export function without(balancer: LoadBalancer, parts: BalancerPart[]): LoadBalancer {
  const properties = { ...balancer.properties };
  for (const list of ['frontendIPConfigurations', 'loadBalancingRules', 'probes'] as const) {
    properties[list] &&= properties[list].filter((part) => !parts.includes(part));
  }
  return { ...balancer, properties };
}
