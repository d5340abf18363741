import { ArmError } from '../../../activities/providers/azure/errors.ts';
import { azure } from '../../../activities/providers/azure/index.ts';
import { findTagged } from '../../../activities/providers/tagged.ts';
import { scopeOf } from '../../support/exposures.ts';

const subscription = '/subscriptions/s';
const group = (name) => `${subscription}/resourceGroups/${name}`;
const typeOf = (kind) =>
  azure.resources.types.find(({ kinds }) =>
    kinds.some((it) => (typeof it === 'string' ? it === kind : it.test(kind))),
  );

/** Asks with a role that covers the subscription's groups, but nothing inside them. */
function exists([kind, path], { groupExists = false, flagged = false, status = 403 } = {}) {
  const cloudId = `${group('nodes')}/providers/${path}`;
  const resource = { system: 'azure', account: 'dev', kind, name: 'x', cloudId };
  const uid = cloudId.toLowerCase();
  const denied = () => Promise.reject(new ArmError('GET', status, { code: 'AuthorizationFailed' }));
  const get = async (id) => {
    if (id.toLowerCase() !== group('nodes').toLowerCase()) return denied();
    return groupExists ? { id } : undefined;
  };
  const cluster = {
    resource: { ...resource, kind: 'Cluster' },
    memo: { flagged: flagged ? uid : '' },
  };
  return typeOf(kind).exists(
    { ...resource, uid },
    {
      arm: { subscription, group, get, list: denied },
      context: { account: 'dev', scope: scopeOf('all', { remembered: [cluster] }) },
    },
  );
}

describe.each([
  [['Microsoft.Network/routeTables', 'Microsoft.Network/routeTables/x']],
  [['LoadBalancer', 'Microsoft.Network/loadBalancers/x']],
  [['LoadBalancerRule', 'Microsoft.Network/loadBalancers/x/loadBalancingRules/y']],
  [['Disk', 'Microsoft.Compute/disks/x']],
])('%j, which the role may no longer read,', (resource) => {
  test('is absent once its group is', async () => {
    expect(await exists(resource)).toBe(false);
  });

  test('is unknown while its group exists, or if it may have been moved out', async () => {
    expect(await exists(resource, { groupExists: true })).toBeUndefined();
    expect(await exists(resource, { flagged: true })).toBeUndefined();
    await expect(exists(resource, { status: 500 })).rejects.toThrow('GET failed');
  });
});

describe('once the account names another subscription, in which nothing is found,', () => {
  const { signal } = new AbortController();
  const arm = {
    accountName: 'dev',
    subscription,
    group,
    verify: async () => {},
    get: async () => undefined,
    list: async () => [],
  };
  const kind = 'Microsoft.Network/routeTables';
  const cloudId = `/subscriptions/earlier/resourceGroups/nodes/providers/${kind}/x`;
  const table = { system: 'azure', account: 'dev', kind, name: 'x', cloudId, uid: cloudId };

  test("the node resource group's contents are unknown", async () => {
    const session = { arm, context: { account: 'dev', scope: scopeOf('all') } };
    expect(await typeOf(kind).exists(table, session)).toBeUndefined();
  });

  test("what carried the environment's tag is unconfirmed", async () => {
    const search = await azure.tagged.open(() => arm, {}, signal);
    const { resources } = await findTagged(search, { key: 'env', value: 'pr-1' }, [table], signal);
    expect(resources).toMatchObject([{ state: 'unconfirmed' }]);
  });
});
