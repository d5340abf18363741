// Checks that span the config's sections.
import type { ClusterSettings } from './clusters.ts';
import type { JanitorSettings } from './janitor.ts';
import type { AccountSettings, ProviderSchema } from './providers.ts';

interface Sections {
  accounts: Record<string, AccountSettings>;
  clusters: Record<string, ClusterSettings>;
  janitor?: JanitorSettings;
  watch?: { clusters: string[] };
  guard?: { cluster: string };
  temporal?: unknown;
  embeddedTemporal?: unknown;
}

interface BrokenReference {
  path: (string | number)[];
  message: string;
}

export function brokenReferences(config: Sections, providers: ProviderSchema[]): BrokenReference[] {
  const { accounts, clusters } = config;
  const problems: BrokenReference[] = [];
  const providerOf = (name: string, path: string[], part: 'resources' | 'dns') => {
    const id = Object.hasOwn(accounts, name) ? accounts[name]?.provider : undefined;
    const provider = providers.find((it) => it.id === id);
    if (provider?.[part]) return provider;
    const lacks = part === 'dns' ? 'DNS' : 'cloud resources';
    const fault = provider
      ? `is ${anAccount(provider)}, which has no ${lacks}`
      : 'is not under accounts';
    problems.push({ path: [...path, 'account'], message: `${name} ${fault}` });
    return undefined;
  };

  for (const [name, { cloud, dns }] of Object.entries(clusters)) {
    if (dns) providerOf(dns.account, ['clusters', name, 'dns'], 'dns');
    const path = ['clusters', name, 'cloud'];
    const provider = cloud && providerOf(cloud.account, path, 'resources');
    if (!cloud || !provider) continue;
    if (cloud.environmentTag && !provider.tagged) {
      const message = `cannot be used: ${cloud.account} is ${anAccount(provider)}, which has no listing by tag`;
      problems.push({ path: [...path, 'environmentTag'], message });
    }
    for (const key of Object.keys(cloud)) {
      const accepts = ({ settings, managedClusters }: ProviderSchema) =>
        key === 'managed'
          ? managedClusters?.kind === cloud.managed
          : key in (settings.cloud?.shape ?? {});
      const wanted = providers.find(accepts);
      if (!wanted || accepts(provider)) continue;
      const message = `needs ${anAccount(wanted)}, and ${cloud.account} is ${anAccount(provider)}`;
      problems.push({ path: [...path, key], message });
    }
  }
  for (const [name, account] of Object.entries(accounts)) {
    const dns = account.clusters?.dns;
    if (dns) providerOf(dns.account, ['accounts', name, 'clusters', 'dns'], 'dns');
  }
  for (const [index, name] of config.watch?.clusters.entries() ?? []) {
    if (!Object.hasOwn(clusters, name))
      problems.push({
        path: ['watch', 'clusters', index],
        message: `${name} is not under clusters`,
      });
  }
  if (config.guard && !Object.hasOwn(clusters, config.guard.cluster)) {
    const message = `${config.guard.cluster} is not under clusters`;
    problems.push({ path: ['guard', 'cluster'], message });
  }
  if (config.temporal && config.embeddedTemporal) {
    problems.push({ path: ['embeddedTemporal'], message: 'cannot be combined with temporal' });
  }
  return [...problems, ...janitorProblems(config)];
}

const anAccount = ({ id }: ProviderSchema) => `${/^[aeiou]/.test(id) ? 'an' : 'a'} ${id} account`;

function janitorProblems({ janitor, clusters, accounts }: Sections): BrokenReference[] {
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
