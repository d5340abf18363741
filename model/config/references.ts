// Checks that span the config's sections.
import type { AwsAccount } from '../../activities/providers/aws/settings.ts';
import type { AzureAccount } from '../../activities/providers/azure/settings.ts';
import type { ClusterSettings } from './clusters.ts';
import type { JanitorSettings } from './janitor.ts';

interface Sections {
  accounts: Record<string, AwsAccount | AzureAccount>;
  clusters: Record<string, ClusterSettings>;
  janitor?: JanitorSettings;
  temporal?: unknown;
  embeddedTemporal?: unknown;
}

interface Problem {
  path: (string | number)[];
  message: string;
}

const PROVIDER_OF = { eks: 'aws', aks: 'azure' };

export function brokenReferences(config: Sections): Problem[] {
  const { accounts, clusters } = config;
  const problems: Problem[] = [];
  const providerOf = (name: string, path: string[]) => {
    if (Object.hasOwn(accounts, name)) return accounts[name]?.provider;
    problems.push({ path: [...path, 'account'], message: `${name} is not under accounts` });
    return undefined;
  };

  for (const [name, { cloud, dns }] of Object.entries(clusters)) {
    if (dns) providerOf(dns.account, ['clusters', name, 'dns']);
    if (!cloud) continue;
    const path = ['clusters', name, 'cloud'];
    const provider = providerOf(cloud.account, path);
    const needs = (field: string, wanted: string) => {
      if (!provider || provider === wanted) return;
      const message = `needs an ${wanted} account, and ${cloud.account} is an ${provider} one`;
      problems.push({ path: [...path, field], message });
    };
    if (cloud.managed) needs('managed', PROVIDER_OF[cloud.managed]);
    if (cloud.vpcId) needs('vpcId', 'aws');
    if (cloud.resourceGroup) needs('resourceGroup', 'azure');
  }
  for (const [name, account] of Object.entries(accounts)) {
    const dns = account.clusters?.dns;
    if (dns) providerOf(dns.account, ['accounts', name, 'clusters', 'dns']);
  }
  if (config.temporal && config.embeddedTemporal) {
    problems.push({ path: ['embeddedTemporal'], message: 'cannot be combined with temporal' });
  }
  return [...problems, ...janitorProblems(config)];
}

function janitorProblems({ janitor, clusters, accounts }: Sections): Problem[] {
  const check = (field: 'clusters' | 'accounts', holds: (name: string) => unknown, fault: string) =>
    (janitor?.[field] ?? []).flatMap((name, index) =>
      holds(name) ? [] : [{ path: ['janitor', field, index], message: `${name} ${fault}` }],
    );
  return [
    ...check('clusters', (name) => Object.hasOwn(clusters, name), 'is not under clusters'),
    ...check(
      'accounts',
      (name) => accounts[name]?.clusters?.allowDelete,
      'is not an account with clusters.allowDelete',
    ),
  ];
}
