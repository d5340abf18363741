import { ArmError } from '../../../activities/providers/azure/errors.ts';
import { azure } from '../../../activities/providers/azure/index.ts';
import { scopeOf } from '../../support/exposures.ts';

const subscription = '/subscriptions/s';
const group = (name) => `${subscription}/resourceGroups/${name}`;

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
  const type = azure.resources.types.find(({ kinds }) =>
    kinds.some((it) => (typeof it === 'string' ? it === kind : it.test(kind))),
  );
  return type.exists(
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
