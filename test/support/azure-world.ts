// The stand-in's resources with no server, for tests of the pure rules.
import { underLocks } from '../../activities/providers/azure/ownership/locks.ts';
import type { AzureRuleContext } from '../../activities/providers/azure/ownership/scope.ts';
import { diskFindings } from '../../activities/providers/azure/resources/disk.ts';
import { balancerFindings } from '../../activities/providers/azure/resources/load-balancer.ts';
import { ipFindings } from '../../activities/providers/azure/resources/public-ip.ts';
import { createOperations } from '../../infra/lab/azure/operations.ts';
import { createSeeds } from '../../infra/lab/azure/seeds.ts';
import { createStore } from '../../infra/lab/azure/store.ts';
import type { CloudScope } from '../../model/cloud/findings.ts';
import { scopeOf } from './azure-scope.ts';

export function azureWorld() {
  const store = createStore();
  const operations = createOperations(() => '', { retryAfterSeconds: 0 });
  const seed = createSeeds({ store, operations, clusters: new Map() });
  const aks = seed.aks('preview');
  const all = (type: string) => JSON.parse(JSON.stringify(store.ofType(`Microsoft.${type}`)));

  function judge(scope: Partial<CloudScope> = {}, more: Partial<AzureRuleContext> = {}) {
    const base = { account: 'az', clusterName: 'preview', group: aks.nodeGroupId, aks: true };
    const site = { ...base, scope: scopeOf(scope), ...more };
    const network = {
      ips: all('Network/publicIPAddresses'),
      balancers: all('Network/loadBalancers'),
    };
    const parts = balancerFindings(site, network);
    const rest = [...ipFindings(site, network, parts), ...diskFindings(site, all('Compute/disks'))];
    return [...parts, ...rest].map((one) => underLocks(one, all('Authorization/locks')));
  }
  return { seed, aks, judge, get: (id: string) => store.require(id) };
}
