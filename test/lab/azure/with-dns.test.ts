import { createClouds } from '../../../activities/providers/clouds.ts';
import type { LabAks, LabAzure } from '../../../infra/lab/azure/index.ts';
import { expectPresence } from '../../support/aws-rounds.ts';
import { azureTest, signal, teardown } from '../../support/azure-driver.ts';
import { scopeOf, service } from '../../support/azure-scope.ts';

const [web, neighbour] = [service('pr-1'), service('pr-12')];
const ZONE = 'preview.example.com';

function cloudFor(azure: LabAzure, aks: LabAks) {
  const cloud = { account: 'az', allowDelete: true, ...aks.cloud };
  const dns = { account: 'az', ownerId: 'preview', zones: [ZONE] };
  return createClouds({ az: azure.account }).forCluster({ cloud, dns });
}

azureTest('names go before the IP that they point at, and those of pr-12 stay', async (azure) => {
  const aks = azure.seed.aks('preview');
  const zone = azure.seed.zone(ZONE);
  const [ours, theirs] = [aks.service(web), aks.service(neighbour)];
  const names = zone.externalDns('pr-1', ours.address, 'preview', 'service/pr-1/web');
  const theirNames = zone.externalDns('pr-12', theirs.address, 'preview', 'service/pr-12/web');
  const alias = zone.alias('by-hand', ours.id);
  const run = teardown(azure, aks, { exposures: [neighbour] }, await cloudFor(azure, aks));

  const asked = await run.finish();
  expect(asked.filter(({ needs }) => needs).map(({ resource }) => resource.cloudId)).toEqual([
    alias,
  ]);
  expect(azure.exists(ours.id)).toBe(true);
  run.approve(asked);
  expect(await run.finish()).toEqual([]);
  expect(azure.writes().at(-1)?.path).toBe(ours.id);
  expect([...names, alias, ...theirNames].filter(azure.exists)).toEqual(theirNames);
});

azureTest(
  "a question about a DNS name does not displace the one about a user's IP",
  async (azure) => {
    const aks = azure.seed.aks('preview');
    const { address } = azure.seed.publicIp(aks.nodeGroup, 'static');
    azure.seed.zone(ZONE).externalDns('shop', address, 'another-cluster', 'service/shop/web');
    const whole = { namespaces: 'all', wholeCluster: true } as const;
    const findings = await teardown(azure, aks, whole, await cloudFor(azure, aks)).finish();
    const cluster = findings.find(({ resource }) => resource.kind === 'Cluster');
    expect(cluster?.needs?.reason).toContain('PublicIP static');
    expect(azure.writes()).toEqual([]);
  },
);

azureTest('every type answers by its id, and an edited record is not gone', async (azure) => {
  const aks = azure.seed.aks('preview');
  const zone = azure.seed.zone(ZONE);
  zone.externalDns('pr-1', aks.service(web).address, 'preview', 'service/pr-1/web');
  azure.seed.disk(aks.nodeGroup, 'pvc-1', { claim: { namespace: 'pr-1', name: 'data' } });
  const cloud = await cloudFor(azure, aks);
  const run = teardown(azure, aks, { exposures: [web] }, cloud);
  const { findings: ofNamespace } = await run.observe();
  Object.assign(run.scope, { namespaces: 'all', wholeCluster: true });
  const findings = [...ofNamespace, ...(await run.observe()).findings];

  zone.record('pr-1', 'A', '198.18.9.9');
  await expectPresence(cloud, findings, 'alive');
  run.approve(await run.finish());
  await run.finish();
  await expectPresence(cloud, findings, 'absent');
});

azureTest('a disk that is moved out of the node resource group is not gone', async (azure) => {
  const aks = azure.seed.aks('preview');
  azure.seed.zone(ZONE);
  const [moved, deleted] = ['moved', 'deleted'].map((name) => azure.seed.disk(aks.nodeGroup, name));
  const cloud = await cloudFor(azure, aks);
  const scope = scopeOf({ namespaces: 'all', wholeCluster: true });
  const { findings: remembered } = await cloud.observe(scope, signal);
  const tracked = remembered
    .flatMap(({ contents = [] }) => contents)
    .filter(({ kind }) => kind === 'Disk');

  azure.seed.resource('safe', 'Microsoft.Compute/disks', 'moved', {
    properties: azure.get(moved).properties,
  });
  azure.seed.disk('safe', 'deleted');
  for (const id of [moved, deleted]) azure.remove(id);

  const { alive, absent } = await cloud.observe({ ...scope, remembered, tracked }, signal);
  const among = (uids) => tracked.filter(({ uid }) => uids.has(uid)).map(({ name }) => name);
  expect([among(alive), among(absent)]).toEqual([['moved'], ['deleted']]);
});
