import type { CloudSettings, ClusterSettings } from '../../model/config/clusters.ts';
import type { AccountSettings } from '../../model/config/providers.ts';
import type { Finding } from '../../model/doctor.ts';
import { BadInput } from '../../model/errors.ts';
import { joinCloud, type Cloud } from './cloud.ts';
import { PROVIDERS } from './index.ts';
import type { ManagedClusterSummary, Provider } from './provider.ts';
import type { TagSearch } from './tagged.ts';

/** Hands out clients, and loads a cloud's SDK only when an account needs it. */
export interface Clouds {
  forCluster(settings: ClusterSettings): Promise<Cloud>;
  tagSearch(cloud: CloudSettings, signal: AbortSignal): Promise<TagSearch>;
  account(name: string): Promise<CloudAccount>;
  providerOf(accountName: string): Provider;
}

/** What concerns an account as a whole. An account with no managed clusters lists none. */
export interface CloudAccount {
  verify(signal: AbortSignal): Promise<void>;
  checks: { name: string; fix: string; run: (signal: AbortSignal) => Promise<Finding> }[];
  managedClusters(signal: AbortSignal): Promise<ManagedClusterSummary[]>;
  taggedClusterNames(signal: AbortSignal): Promise<string[]>;
  tagCluster(
    cluster: ManagedClusterSummary,
    tags: Record<string, string>,
    signal: AbortSignal,
  ): Promise<void>;
}

export function createClouds(
  accounts: Record<string, AccountSettings>,
  providers = PROVIDERS,
): Clouds {
  const connections = new Map<string, Promise<unknown>>();

  function accountNamed(name: string) {
    const account = Object.hasOwn(accounts, name) ? accounts[name] : undefined;
    if (!account) throw new BadInput(`The config has no account named ${name}`);
    const provider = providers.find(({ id }) => id === account.provider);
    if (!provider) throw new BadInput(`There is no provider named ${account.provider}`);
    return { account, provider };
  }

  async function connect(name: string) {
    const { account, provider } = accountNamed(name);
    const connection = connections.get(name) ?? provider.connect(name, account);
    connections.set(name, connection);
    const offered = <T>(part: T | undefined, what: string): T => {
      if (part) return part;
      throw new BadInput(`The provider of the account ${name}, ${provider.id}, has no ${what}`);
    };
    return { provider, offered, connection: await connection };
  }

  return {
    providerOf: (name) => accountNamed(name).provider,

    async account(name) {
      const { provider, offered, connection } = await connect(name);
      const { managedClusters: service } = provider;
      return {
        verify: (signal) => provider.verify(connection, signal),
        checks: (provider.checks ?? []).map((check) => ({
          ...check,
          run: (signal) => check.run(connection, signal),
        })),
        managedClusters: async (signal) => service?.list(connection, signal) ?? [],
        taggedClusterNames: async (signal) => service?.taggedNames(connection, signal) ?? [],
        tagCluster: async (...args) =>
          offered(service, 'managed clusters').tag(connection, ...args),
      };
    },

    async tagSearch(cloud, signal) {
      const { provider, offered, connection } = await connect(cloud.account);
      return offered(provider.tagged, 'listing by tag').open(connection, cloud, signal);
    },

    async forCluster({ cloud, dns }) {
      const parts: Parameters<typeof joinCloud>[0] = {};
      if (cloud) {
        const { provider, offered, connection } = await connect(cloud.account);
        const resources = offered(provider.resources, 'cloud resources');
        parts.cluster = { resources, connection, settings: cloud };
        if (cloud.managed)
          parts.managed = offered(provider.managedClusters, 'managed clusters').open(
            connection,
            cloud,
          );
      }
      if (dns) {
        const { provider, offered, connection } = await connect(dns.account);
        parts.dns = { service: offered(provider.dns, 'DNS').open(connection, dns), settings: dns };
      }
      return joinCloud(parts);
    },
  };
}
