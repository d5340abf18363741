import type { ClusterSettings } from '../../model/config/clusters.ts';
import type { Account } from '../../model/config/config.ts';
import type { Cloud, CloudAccount } from './ports.ts';

/** Hands out clients, and loads a cloud's SDK only when an account needs it. */
export interface Clouds {
  forCluster(settings: ClusterSettings): Promise<Cloud>;
  account(name: string): Promise<CloudAccount>;
}

export function createClouds(_accounts: Record<string, Account>): Clouds {
  const unsupported = () => Promise.reject(new Error('No cloud provider is registered'));
  const notChecked = ['Cloud resources and DNS records: the cluster has no cloud or dns settings.'];
  return {
    account: unsupported,
    async forCluster({ cloud, dns }) {
      if (cloud ?? dns) return unsupported();
      return {
        survey: async () => ({ findings: [], dnsRecords: [], notChecked, carryOut: unsupported }),
      };
    },
  };
}
