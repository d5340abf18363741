// The stand-in's resources with no server, for tests of the pure rules.
import { azure } from '../../activities/providers/azure/index.ts';
import { underLocks } from '../../activities/providers/azure/ownership/locks.ts';
import type { AzureRuleContext } from '../../activities/providers/azure/ownership/scope.ts';
import { applyRules } from '../../activities/providers/observe-resources.ts';
import { createOperations } from '../../infra/lab/azure/operations.ts';
import { createSeeds } from '../../infra/lab/azure/seeds.ts';
import { createStore, SUBSCRIPTION } from '../../infra/lab/azure/store.ts';
import type { CloudScope } from '../../model/cloud/findings.ts';
import { scopeOf } from './azure-scope.ts';

export function azureWorld() {
  const store = createStore();
  const operations = createOperations(() => '', { retryAfterSeconds: 0 });
  const seed = createSeeds({ store, operations, clusters: new Map() });
  const aks = seed.aks('preview');
  const all = (type: string) => JSON.parse(JSON.stringify(store.ofType(`Microsoft.${type}`)));

  function decide(scope: Partial<CloudScope> = {}, more: Partial<AzureRuleContext> = {}) {
    const place = { group: aks.nodeGroupId, subscription: SUBSCRIPTION, aks: true };
    const context = {
      account: 'az',
      clusterName: 'preview',
      ...place,
      scope: scopeOf(scope),
      ...more,
    };
    const inventory = {
      ips: all('Network/publicIPAddresses'),
      balancers: all('Network/loadBalancers'),
      disks: all('Compute/disks'),
    };
    return applyRules(azure.resources.types, inventory, context).map((one) =>
      underLocks(one, all('Authorization/locks')),
    );
  }
  return { seed, aks, decide, get: (id: string) => store.require(id) };
}
