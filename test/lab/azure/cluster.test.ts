import type { LabAks, LabAzure } from '../../../infra/lab/azure/index.ts';
import { eventually } from '../../../infra/lab/process.ts';
import type { CloudFinding } from '../../../model/cloud/findings.ts';
import { Refused } from '../../../model/errors.ts';
import { azureTest, cloudOf, signal, teardown } from '../../support/azure-driver.ts';
import { decisions, must, scopeOf, service, volume } from '../../support/azure-scope.ts';

const WHOLE = { namespaces: 'all', wholeCluster: true } as const;
const [web, api] = [service('pr-1'), service('pr-1', 'api')];

const clusterIn = (findings: CloudFinding[]) =>
  must(findings.find(({ resource }) => resource.kind === 'Cluster'));
const deletesOf = (azure: LabAzure, { id }: LabAks) =>
  azure
    .writes()
    .filter(({ path }) => path === id)
    .map(({ status }) => status);

for (const lockedDown of [false, true]) {
  azureTest(`pr-1 goes whole and pr-12 stays (lockdown: ${lockedDown})`, async (azure) => {
    let hooks = 0;
    const onDelete = () => hooks++;
    const aks = azure.seed.aks('pr-1', { onDelete, lockedDown });
    const other = azure.seed.aks('pr-12');
    const inside = aks.service(web);
    const outside = aks.service({ ...api, ipGroup: 'network' });
    const theirs = other.service({ ...api, uid: service('pr-12').uid, ipGroup: 'network' });
    const disk = azure.seed.disk(aks.nodeGroup, 'pvc-1', { attached: true });
    const run = teardown(azure, aks, {
      ...WHOLE,
      exposures: [web, api],
      volumes: [volume(disk, 'pr-1')],
    });

    const planned = clusterIn((await run.observe()).findings);
    expect(planned).toMatchObject({
      decision: 'delete',
      phase: 'cluster',
      resource: { cloudId: aks.id },
    });
    expect(planned.needs).toBeUndefined();
    expect(planned.contents?.map(({ cloudId }) => cloudId)).toEqual(
      expect.arrayContaining([inside.id, disk, aks.balancer, aks.outboundIp]),
    );
    run.scope.exposures = [];
    expect(await run.finish()).toEqual([]);
    expect([aks.id, aks.nodeGroupId, outside.id].filter(azure.exists)).toEqual([]);
    expect([other.id, other.balancer, theirs.id].every(azure.exists)).toBe(true);
    expect(azure.writes().filter(({ status }) => status >= 400)).toEqual([]);
    expect(hooks).toBe(1);
  });
}

azureTest(
  "a user's things in the node resource group need approval, each new one anew",
  async (azure) => {
    const aks = azure.seed.aks('pr-1');
    azure.seed.publicIp(aks.nodeGroup, 'static', { 'aks-managed-cluster-name': 'pr-1' });
    const disk = azure.seed.disk(aks.nodeGroup, 'pvc-kept', {
      claim: { namespace: 'pr-1', name: 'data' },
    });
    const run = teardown(azure, aks, { ...WHOLE, volumes: [volume(disk, 'pr-1', 'Retain')] });
    const first = await run.finish();
    expect(decisions(first)).toEqual(['delete Cluster', 'delete ResourceGroup']);
    expect(clusterIn(first).needs?.reason).toMatch(/: PublicIP static and Disk pvc-kept\./);

    run.approve(first);
    const approved = await run.observe();
    azure.seed.resource(aks.nodeGroup, 'Microsoft.Storage/storageAccounts', 'backups');
    expect(await approved.apply(clusterIn(approved.findings), signal)).toHaveProperty('waiting');
    const second = await run.finish();
    expect(clusterIn(second).needs?.reason).toContain('backups');
    expect(azure.writes()).toEqual([]);

    run.approve(second);
    azure.remove(disk);
    expect(await run.finish()).toEqual([]);
    expect(azure.exists(aks.id)).toBe(false);
  },
);

const OBSTACLES: Record<string, (azure: LabAzure, aks: LabAks) => unknown> = {
  'lock .* on /subscriptions/[^/]+ is': ({ seed }, { id }) =>
    seed.lock(id.split('/').slice(0, 3).join('/')),
  'lock .*/clusters is': ({ seed }) => seed.lock(seed.group('clusters')),
  'lock .*publicIPAddresses': ({ seed }, aks) => seed.lock(aks.outboundIp),
  'unwind-retain is on kept': ({ seed }, aks) =>
    seed.publicIp(aks.nodeGroup, 'kept', { 'unwind-retain': 'true' }),
  'unwind-protect is on pr-1': ({ get }, aks) => (must(get(aks.id)).tags['unwind-protect'] = 'yes'),
};
for (const [reason, obstruct] of Object.entries(OBSTACLES)) {
  azureTest(`it refuses, even after planning, for: ${reason}`, async (azure) => {
    const aks = azure.seed.aks('pr-1');
    azure.seed.lock(azure.seed.aks('pr-12').id);
    const run = teardown(azure, aks, WHOLE);
    const planned = await run.observe();
    expect(clusterIn(planned.findings).decision).toBe('delete');
    obstruct(azure, aks);
    await planned.apply(clusterIn(planned.findings), signal);
    expect(clusterIn(await run.finish())).toMatchObject({
      decision: 'refuse',
      reason: expect.stringMatching(reason),
    });
    expect(azure.writes()).toEqual([]);
  });
}

azureTest('without allowDelete it refuses', async (azure) => {
  const provider = await cloudOf(azure, azure.seed.aks('pr-1'), { allowDelete: false });
  const observed = await provider.observe(scopeOf(WHOLE), signal);
  const forged = { ...clusterIn(observed.findings), decision: 'delete' as const };
  await expect(observed.apply(forged, signal)).rejects.toThrow(Refused);
  expect(azure.writes()).toEqual([]);
});

for (const loseMemos of [false, true]) {
  azureTest(
    `the delete is sent once, whichever worker dies (memo lost: ${loseMemos})`,
    async (azure) => {
      const aks = azure.seed.aks('pr-1');
      const release = azure.operations.hold(aks.id);
      const run = teardown(azure, aks, WHOLE);
      for (let round = 0; round < 3; round++) await run.round({ loseMemos });
      expect(await (await cloudOf(azure, aks)).managed?.status(signal)).toMatchObject({
        deleting: true,
      });
      release();
      expect(await run.finish()).toEqual([]);
      expect(deletesOf(azure, aks)).toEqual([202]);
    },
  );
}

azureTest('an operation is not asked after before its Retry-After', async (azure) => {
  const aks = azure.seed.aks('pr-1');
  azure.operations.hold(aks.id);
  azure.tuning.retryAfterSeconds = 600;
  const run = teardown(azure, aks, WHOLE);
  for (let round = 0; round < 3; round++) await run.round();
  expect(deletesOf(azure, aks)).toEqual([202]);
  expect(azure.calls().filter(({ path }) => path.includes('/operations/'))).toEqual([]);
});

azureTest('a late failure inside a 200 reply is final, with its inner error', async (azure) => {
  const aks = azure.seed.aks('pr-1');
  const inner = { code: 'InUseSubnetCannotBeDeleted', message: 'Subnet aks-subnet is in use.' };
  azure.operations.fail(aks.id, { code: 'ResourceGroupDeletionBlocked', details: [inner] });
  const run = teardown(azure, aks, WHOLE);
  await run.finish();
  expect(run.failures()).toEqual([expect.stringContaining(`${inner.code}: ${inner.message}`)]);
  expect(deletesOf(azure, aks)).toEqual([202]);
});

azureTest('a delete that succeeds with the cluster still there is a failure', async (azure) => {
  const aks = azure.seed.aks('pr-1');
  const release = azure.operations.hold(aks.id);
  const run = teardown(azure, aks, WHOLE);
  await run.round();
  const { properties } = must(azure.get(aks.id));
  release();
  await eventually('the operation to end', () => !azure.exists(aks.id));
  Object.assign(must(azure.get(azure.seed.aks('pr-1').id)).properties, properties);
  await run.finish();
  expect(run.failures()).toEqual([expect.stringContaining('still there')]);
});

azureTest('a cluster made again under the same name is never deleted', async (azure) => {
  const run = teardown(azure, azure.seed.aks('pr-1'), WHOLE);
  const planned = await run.observe();
  const successor = azure.seed.aks('pr-1');
  successor.service(web);
  await expect(planned.apply(clusterIn(planned.findings), signal)).rejects.toThrow(Refused);
  expect(decisions(await run.finish())).toEqual(['refuse Cluster']);
  expect(decisions(await run.finish())).toEqual(['refuse Cluster']);
  expect(azure.writes()).toEqual([]);
});

azureTest('nor is one made between the last read and the delete', async (azure) => {
  const aks = azure.seed.aks('pr-1');
  azure.inject({ method: 'DELETE', before: () => azure.seed.aks('pr-1') });
  expect(decisions(await teardown(azure, aks, WHOLE).finish())).toEqual(['refuse Cluster']);
  expect(deletesOf(azure, aks)).toEqual([412]);
});

azureTest('a change of tags is not a replacement', async (azure) => {
  const aks = azure.seed.aks('pr-1');
  const retag = () => Object.assign(must(azure.get(aks.id)), { tags: { team: 'b' }, eTag: 'new' });
  azure.inject({ method: 'DELETE', before: retag });
  expect(await teardown(azure, aks, WHOLE).finish()).toEqual([]);
  expect(deletesOf(azure, aks)).toEqual([412, 202]);
});

azureTest('a node resource group that outlives its cluster is deleted', async (azure) => {
  const aks = azure.seed.aks('pr-1', { strandsGroup: true });
  const other = azure.seed.aks('pr-12');
  expect(await teardown(azure, aks, WHOLE).finish()).toEqual([]);
  expect([aks.nodeGroupId, other.nodeGroupId].filter(azure.exists)).toEqual([other.nodeGroupId]);
});

azureTest('a group stranded before planning asks about what it cannot place', async (azure) => {
  const aks = azure.seed.aks('pr-1');
  const { id } = aks.service(web);
  azure.seed.disk(aks.nodeGroup, 'data');
  azure.remove(aks.id);
  const run = teardown(azure, aks, WHOLE);
  const asked = await run.finish();
  expect(asked).toMatchObject([
    { phase: 'leftovers', needs: { reason: expect.stringContaining('Disk data') } },
  ]);
  expect(azure.exists(id)).toBe(false);
  run.approve(asked);
  expect(await run.finish()).toEqual([]);
  expect(azure.exists(aks.nodeGroupId)).toBe(false);
});
