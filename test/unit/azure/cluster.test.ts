import { jest } from '@jest/globals';

const subscription = '/subscriptions/s';
const idOf = ({ resourceGroup, name }, within = subscription) =>
  `${within}/resourceGroups/${resourceGroup}/providers/Microsoft.ContainerService/managedClusters/${name}`;
const planned = { resourceGroup: 'Clusters', name: 'pr-1' };

jest.unstable_mockModule('../../../activities/providers/azure/aks.ts', () => ({
  aksId: (_arm, at) => idOf(at),
  deleteCluster: jest.fn(),
  getCluster: async (_arm, at) =>
    idOf(at) === idOf(planned) ? { id: idOf(at), name: at.name, identity: 'first' } : undefined,
}));
const { cluster } = await import('../../../activities/providers/azure/resources/cluster.ts');

/** Asks while the config names another resource group. */
const exists = (cloudId, identity = 'first') =>
  cluster.exists(
    { kind: 'Cluster', cloudId, uid: `${cloudId.toLowerCase()}#${identity}` },
    {
      arm: { subscription },
      settings: { resourceGroup: 'other', clusterName: 'pr-1' },
      context: { account: 'dev' },
    },
  );

test('a cluster is asked for by its own id, wherever the config now points', async () => {
  expect(await exists(idOf(planned))).toBe(true);
});

test('a cluster that was deleted or replaced is absent', async () => {
  expect(await exists(idOf({ ...planned, name: 'pr-2' }))).toBe(false);
  expect(await exists(idOf(planned), 'earlier')).toBe(false);
});

test('a cluster in another subscription is unknown', async () => {
  expect(await exists(idOf(planned, '/subscriptions/earlier'))).toBeUndefined();
});
