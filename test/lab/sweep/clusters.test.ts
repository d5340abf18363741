import { startAws } from '../../../infra/lab/aws/index.ts';
import { startAzure } from '../../../infra/lab/azure/index.ts';
import { byName, namesOf, PAST, runSweep } from '../../support/sweeps.ts';
import { useWorld } from '../../support/world.ts';

let aws, azure;
const world = useWorld(async () => {
  [aws, azure] = await Promise.all([startAws(), startAzure()]);
  const clusters = { allow: ['pr-*'], allowDelete: true };
  const accounts = {
    dev: { ...aws.account, clusters },
    az: { ...azure.account, clusters: { ...clusters, resourceGroup: 'clusters' } },
  };
  const janitor = { schedule: '0 0 0 1 1 * 2099', accounts: ['dev', 'az'], clusters: ['preview'] };
  const cloud = { account: 'dev', clusterName: 'pr-6', managed: 'eks', allowDelete: true };
  return { settings: { cloud }, env: azure.env, config: { accounts, janitor } };
});
afterAll(() => Promise.all([aws.stop(), azure.stop()]));

test('an expired managed cluster goes, unless it is extended, protected or not allowed', async () => {
  const tags = { 'Unwind-Expires': PAST };
  const { kubeconfig } = world.cluster;
  const toDelete = azure.seed.aks('pr-1', {
    tags,
    kubeconfig,
    onDelete: () => world.cluster.stopApiServer(),
  });
  const bystanders = [
    azure.seed.aks('pr-12'),
    azure.seed.aks('prod', { tags }),
    azure.seed.aks('pr-2', { tags, resourceGroup: 'elsewhere' }),
    azure.seed.aks('pr-3', { tags: { ...tags, 'unwind-protect': 'true' } }),
    azure.seed.aks('pr-4', { tags }),
  ];
  const eks = await (await aws.site('pr-5')).eks({ tags: { 'unwind/ttl': '1ms' } });
  const configured = await (await aws.site('pr-6')).eks({ tags: { 'janitor/expires': PAST } });

  const dry = await runSweep(world, { dryRun: true });
  expect(byName(dry.expired, 'cluster')).toEqual({
    'pr-1': 'az:pr-1',
    'pr-4': 'az:pr-4',
    'pr-5': 'dev:pr-5',
    preview: 'preview',
  });
  expect([namesOf(dry.skipped), azure.writes(), aws.writes()]).toEqual([['pr-3'], [], []]);

  const { expiresAt } = await world.requester.extend('az:pr-4', 'pr-4', { by: '2d' });
  expect(azure.get(bystanders[4].id).tags).toEqual({ 'Unwind-Expires': expiresAt });
  await world.requester.extend('dev:pr-5', 'pr-5', { by: '2d' });
  await world.requester.extend('preview', 'preview', { by: '2d' });
  const sweep = await runSweep(world);

  expect(byName(sweep.expired, 'state')).toEqual({ 'pr-1': 'completed' });
  expect([sweep.state, namesOf(sweep.skipped)]).toEqual(['completed', ['pr-3']]);
  expect(azure.exists(toDelete.id)).toBe(false);
  expect(bystanders.filter(({ id }) => !azure.exists(id))).toEqual([]);
  expect([await eks.existing(), await configured.existing()]).toEqual([eks.all, configured.all]);
});
