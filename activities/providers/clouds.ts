import type { CloudSettings, ClusterSettings } from '../../model/config/clusters.ts';
import type { Account } from '../../model/config/config.ts';
import type { DnsSettings } from '../../model/config/dns.ts';
import { BadInput } from '../../model/errors.ts';
import { joinCloud } from './cloud.ts';
import type { Cloud, CloudAccount, CloudProvider, DnsProvider } from './provider.ts';

/** Hands out clients, and loads a cloud's SDK only when an account needs it. */
export interface Clouds {
  forCluster(settings: ClusterSettings): Promise<Cloud>;
  account(name: string): Promise<CloudAccount>;
}

interface Connected {
  account: CloudAccount;
  provider(settings: CloudSettings): CloudProvider;
  dns(settings: DnsSettings): DnsProvider;
}

export function createClouds(accounts: Record<string, Account>): Clouds {
  // One connection for each account, so that all teardowns share its limit on requests.
  const connections = new Map<string, Promise<Connected>>();
  const connected = async (name: string) => {
    const account = Object.hasOwn(accounts, name) ? accounts[name] : undefined;
    if (!account) throw new BadInput(`The config has no account named ${name}`);
    const connection = connections.get(name) ?? connect(name, account);
    connections.set(name, connection);
    return connection;
  };
  return {
    account: async (name) => (await connected(name)).account,
    async forCluster({ cloud, dns }) {
      return joinCloud(
        cloud && (await connected(cloud.account)).provider(cloud),
        dns && { provider: (await connected(dns.account)).dns(dns), settings: dns },
      );
    },
  };
}

async function connect(name: string, account: Account): Promise<Connected> {
  if (account.provider === 'aws') {
    const { connectAws, awsAccount, awsProvider, route53 } = await import('./aws/index.ts');
    const aws = connectAws(name, account);
    return {
      account: awsAccount(aws),
      provider: (settings) => awsProvider(aws, settings),
      dns: (settings) => route53(aws, settings),
    };
  }
  const { azureAccount, azureDns, azureProvider } = await import('./azure/index.ts');
  return {
    account: azureAccount(name, account),
    provider: (settings) => azureProvider(name, account, settings),
    dns: (settings) => azureDns(name, account, settings),
  };
}
