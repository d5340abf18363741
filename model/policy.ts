// What the config alone says about a request, before any cluster is asked.
import type { ClusterSettings } from './config/clusters.ts';
import type { Config } from './config/config.ts';
import { BadInput, Refused } from './errors.ts';
import { clusterLabel, namedNamespaces, type ClusterRef, type Spec } from './spec.ts';
import { listOf, matchesPattern } from './text.ts';

const SYSTEM_NAMESPACES = ['default', 'kube-*', 'openshift*'];

/** Throws BadInput for an unknown cluster, and Refused for one that its account does not allow. */
export function settingsFor(config: Config, cluster: ClusterRef): ClusterSettings {
  if (typeof cluster === 'string') return lookUp(config.clusters, cluster, 'cluster');

  const { account, name } = cluster;
  const { clusters } = lookUp(config.accounts, account, 'cluster.account');
  if (!clusters?.allow.some((pattern) => matchesPattern(name, pattern))) {
    throw new Refused(`accounts.${account}.clusters.allow does not allow the cluster ${name}.`);
  }
  const resourceGroup = clusters.resourceGroup ?? cluster.resourceGroup;
  if (clusters.needsResourceGroup && !resourceGroup) {
    throw new BadInput('cluster.resourceGroup: is required, as the account names none');
  }
  if (cluster.resourceGroup && cluster.resourceGroup !== resourceGroup) {
    throw new Refused(`Account ${account} allows only clusters in ${resourceGroup}.`);
  }
  // A configured cluster keeps its own limits, however a request spells it.
  const configured = config.clusters[configuredName(config, cluster) ?? ''];
  const { dns, allowDelete } = clusters;
  return (
    configured ?? {
      inCluster: false,
      protectedNamespaces: [],
      cloud: { ...clusters.cloud, account, clusterName: name, resourceGroup, allowDelete },
      dns: dns && { ...dns, ownerId: dns.ownerId.replaceAll('{cluster}', name) },
    }
  );
}

/** The config's own name for an account's cluster, if it has an entry. */
export function configuredName(
  { clusters }: Config,
  { account, name }: { account: string; name: string },
): string | undefined {
  return Object.entries(clusters).find(
    ([, { cloud }]) =>
      cloud?.account === account && cloud.clusterName.toLowerCase() === name.toLowerCase(),
  )?.[0];
}

function lookUp<T>(table: Record<string, T>, name: string, field: string): T {
  const found = Object.hasOwn(table, name) ? table[name] : undefined;
  if (found) return found;
  const known = listOf(Object.keys(table), 10) || 'none';
  throw new BadInput(`${field}: ${name} is not in the config (it has ${known})`);
}

export function isSystemNamespace(name: string): boolean {
  return SYSTEM_NAMESPACES.some((pattern) => matchesPattern(name, pattern));
}

/** Why this namespace may never be torn down, if so. */
export function namespaceRefusal(
  name: string,
  config: Pick<Config, 'ownNamespace' | 'protectedNamespaces'>,
  cluster: Pick<ClusterSettings, 'protectedNamespaces'>,
): string | undefined {
  if (isSystemNamespace(name)) return `${name} is a system namespace.`;
  if (name === config.ownNamespace) return `${name} is Unwind's own namespace.`;
  const patterns = [...config.protectedNamespaces, ...cluster.protectedNamespaces];
  const pattern = patterns.find((candidate) => matchesPattern(name, candidate));
  return pattern && `${name} is protected by the config (protectedNamespaces: ${pattern}).`;
}

/** The reasons to refuse that need no request to the cluster. Throws as `settingsFor` does. */
export function immediateRefusals(config: Config, spec: Spec): string[] {
  const settings = settingsFor(config, spec.cluster);
  const label = clusterLabel(spec.cluster);
  const refusals = namedNamespaces(spec).flatMap(
    (name) => namespaceRefusal(name, config, settings) ?? [],
  );
  if (spec.deleteCluster && !settings.cloud?.allowDelete) {
    refusals.push(`The config does not set allowDelete for the cluster ${label}.`);
  }
  if (spec.deleteCluster && settings.inCluster) {
    refusals.push(`Unwind itself runs in the cluster ${label}.`);
  }
  if (spec.orphans && !settings.cloud && !settings.dns) {
    refusals.push(`The cluster ${label} has no cloud or dns settings, so no orphans can be found.`);
  }
  return refusals;
}
