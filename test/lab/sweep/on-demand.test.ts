import { openArchive } from '../../../activities/archive/open.ts';
import { Signer } from '../../../activities/archive/signer.ts';
import { createClouds } from '../../../activities/providers/clouds.ts';
import { Clusters } from '../../../activities/kubernetes/access.ts';
import { Journal } from '../../../activities/runs/journal.ts';
import { runStep } from '../../../activities/teardown/steps/reconcile.ts';
import { planTeardown } from '../../../activities/teardown/steps/plan.ts';
import { UnwindClient } from '../../../api/client.ts';
import { configMap, manifest, namespace } from '../../../infra/lab/manifests.ts';
import { LAB_TOKENS } from '../../../infra/lab/unwind.ts';
import { specFor } from '../../../model/sweep/evaluate.ts';
import { loadConfig } from '../../../worker/config.ts';
import { byName, expires, namesOf, PAST, patiently, runSweep } from '../../support/sweeps.ts';
import { DEAD, useWorld } from '../../support/world.ts';

const DAY_MS = 86_400_000;
const world = useWorld(() => ({
  async config(cluster) {
    await cluster.admin.create(manifest('v1', 'ServiceAccount', 'default/blind'));
    const token = await cluster.admin.serviceAccountToken('default', 'blind');
    const blind = { kubeconfig: cluster.writeKubeconfig('blind', token), context: cluster.context };
    const tokens = [
      { name: 'ci', roles: ['requester'], token: LAB_TOKENS.requester },
      { name: 'oncall', roles: ['approver'], token: LAB_TOKENS.approver },
      { name: 'team', roles: ['approver'], token: 'team-token', namespaces: ['b-*'] },
    ];
    const janitor = {
      schedule: '0 0 0 1 1 * 2099',
      maxPerRun: 2,
      concurrency: 1,
      finalizerTimeout: '1s',
    };
    return {
      auth: { tokens },
      clusters: { blind },
      janitor: { ...janitor, clusters: ['blind', 'preview'] },
    };
  },
}));
const team = () => new UnwindClient({ url: world.server.url, token: 'team-token' });
const metadataOf = async (name) => (await world.admin.get(namespace(name))).metadata;
const EXPIRED = ['a-stuck', 'b-plain', 'c-extended', 'd-replaced', 'e-holds-protected'];
let refused;

test('too many candidates stop a sweep, a dry run changes nothing, and a failed listing is reported', async () => {
  for (const name of EXPIRED) await world.environment(name, expires(PAST));
  await world.admin.create(
    configMap('a-stuck/held', { finalizers: [DEAD] }),
    configMap('e-holds-protected/precious', { labels: { 'unwind/protect': 'true' } }),
  );

  const dry = await world.server.cli(['sweep', '--dry-run'], LAB_TOKENS.approver);
  refused = await runSweep(world);

  expect(dry).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/b-plain +namespace +preview +2020-01-31/),
  });
  expect(refused).toMatchObject({
    state: 'refused',
    message: expect.stringContaining('maxPerRun is 2'),
  });
  expect(namesOf(refused.expired)).toEqual(EXPIRED);
  expect(refused.skipped).toMatchObject([
    { name: 'blind', kind: 'listing', reason: expect.stringContaining('forbidden') },
  ]);
  expect([world.writes(), (await world.requester.list('teardown')).items]).toEqual([[], []]);
});

test('a role sees and sweeps only what it covers', async () => {
  const seen = await team().sweep(refused.id);
  expect([namesOf(seen.expired), seen.skipped]).toEqual([['b-plain'], []]);
  expect(namesOf((await team().sweeps({ limit: 1 })).items[0].expired)).toEqual(['b-plain']);
  await expect(team().startSweep({})).rejects.toMatchObject({ status: 403 });
  await expect(world.requester.startSweep({})).rejects.toMatchObject({ status: 403 });
  await expect(team().extend('preview', 'a-stuck', { by: '1d' })).rejects.toMatchObject({
    status: 403,
  });

  const first = await world.requester.sweeps({ limit: 1 });
  const second = await world.requester.sweeps({ limit: 1, after: first.next });
  expect([first.items[0].id, second.items[0].dryRun, second.next]).toEqual([
    refused.id,
    true,
    null,
  ]);
  await expect(world.approver.startSweep({ sweepId: '../x' })).rejects.toMatchObject({
    status: 422,
  });
  await expect(world.approver.startSweep({ dryrun: true })).rejects.toThrow('dryrun');
});

test('a reviewed list runs one at a time, less what was extended or replaced, and nothing new', async () => {
  expect(
    (await world.server.cli(['extend', 'c-extended', '2d', '--cluster', 'preview'])).code,
  ).toBe(0);
  await world.admin.delete(namespace('d-replaced'));
  await patiently('its end', async () => !(await world.admin.get(namespace('d-replaced'))));
  await world.admin.create(
    namespace('d-replaced', expires(PAST)),
    namespace('f-new', expires(PAST)),
  );

  const args = ['sweep', '--reviewed', refused.id, '-o', 'json'];
  const { code, stdout } = await world.server.cli(args, LAB_TOKENS.approver);

  const sweep = JSON.parse(stdout);
  expect([code, sweep.state]).toEqual([4, 'completed']);
  expect(byName(sweep.expired, 'state')).toEqual({
    'a-stuck': 'awaiting-approval',
    'b-plain': 'completed',
  });
  expect(byName(sweep.skipped, 'reason')).toEqual({
    'c-extended': expect.stringContaining('extended'),
    'd-replaced': expect.stringContaining('replaced'),
    'e-holds-protected': expect.stringContaining('unwind/protect'),
  });
  const plain = await world.requester.run(sweep.expired[1].teardownId);
  await world.expectGone(plain);
  const next = await world.requester.run(sweep.skipped[0].teardownId);
  expect(next.requestedAt >= plain.endedAt).toBe(true);
  expect(world.writes('c-extended')).toEqual(['patch namespaces/c-extended']);
  for (const name of ['d-replaced', 'e-holds-protected', 'f-new'])
    expect(world.writes(name)).toEqual([]);
  await expect(world.approver.startSweep({ sweepId: sweep.id })).rejects.toMatchObject({
    status: 409,
  });
});

test('a waiting teardown does not count toward the limit, and a failed listing fails the sweep', async () => {
  await world.admin.patch(namespace('d-replaced'), { metadata: expires('forever') });

  const sweep = await runSweep(world, { dryRun: true });

  expect(namesOf(sweep.expired)).toEqual(['a-stuck', 'e-holds-protected', 'f-new']);
  expect(sweep).toMatchObject({
    state: 'failed',
    message: expect.stringContaining('could not be listed'),
  });
  const { teardownId } = sweep.expired[0];
  await expect(world.requester.extend('preview', 'a-stuck', { by: '1d' })).rejects.toMatchObject({
    status: 409,
    extensions: { runningId: teardownId },
  });
});

test('the list of environments has each expiry and running teardown, within the role', async () => {
  const before = world.writes();

  const { items, unreachable, nextSweepAt } = await world.requester.environments();

  const listed = Object.fromEntries(items.map((item) => [item.name, item]));
  expect(listed).toMatchObject({
    'a-stuck': { swept: true, teardownId: expect.stringMatching(/^td-/) },
    'f-new': { expiresAt: expect.stringContaining('2020-01-31'), deleting: false },
  });
  expect([listed['d-replaced'].expiresAt, listed['kube-system']]).toEqual([undefined, undefined]);
  expect(unreachable).toEqual([{ name: 'blind', message: expect.stringContaining('forbidden') }]);
  expect(nextSweepAt).toBe('2099-01-01T00:00:00.000Z');
  expect(namesOf((await team().environments({ cluster: 'preview' })).items)).toEqual(['b-plain2']);
  await expect(world.requester.environments({ cluster: 'blind' })).rejects.toThrow('forbidden');
  expect(world.writes()).toEqual(before);
});

test('a teardown that the last sweep tried already does not count toward the limit', async () => {
  await world.environment('g-new', expires(PAST));
  const sweep = await runSweep(world, { dryRun: true });
  expect(namesOf(sweep.expired)).toEqual(['e-holds-protected', 'f-new', 'g-new']);
  expect(sweep.message).not.toContain('maxPerRun');
});

test('an extension between the plan and the first deletion still saves the environment', async () => {
  await world.environment('last-moment', expires(PAST));
  const config = loadConfig(world.server.configFile);
  const archive = openArchive({ dataDir: `${world.server.folder}/apart` });
  const { signal } = new AbortController();
  const context = {
    config,
    archive,
    signal,
    signer: new Signer(archive),
    clouds: createClouds({}),
    clusters: new Clusters(),
  };
  const spec = specFor({ kind: 'namespace', cluster: 'preview', name: 'last-moment' });
  const expired = { sweepId: refused.id, identity: (await metadataOf('last-moment')).uid };
  const input = { request: { kind: 'teardown', id: 'td-1', spec, expired }, approvals: [] };

  expect((await planTeardown(context, input)).message).toMatch(/^Planned/);
  await world.admin.patch(namespace('last-moment'), { metadata: expires('2999-01-01') });

  expect(await runStep(context, input, 'deleteNamespaces')).toMatchObject({
    ending: 'refused',
    message: expect.stringContaining('extended'),
  });
  const stop = {
    id: 'stop:sync',
    type: 'edit',
    target: { kind: 'Application', name: 'sync', uid: 'u' },
  };
  await (await Journal.open(archive, 'td-1')).append({ acts: [stop] });
  expect(await runStep(context, input, 'deleteNamespaces')).toMatchObject({ ending: 'incomplete' });
  expect(world.writes('last-moment')).toEqual([]);
});

test('extend adds to the expiry, moves every expiry annotation, and never gives an expiry to what has none', async () => {
  const applied = { 'kubectl.kubernetes.io/last-applied-configuration': '{}' };
  await world.admin.create(
    namespace('lively', { labels: { 'janitor/ttl': '1d' }, annotations: applied }),
    namespace('labelled', { labels: { 'unwind/expires': '2999-01-01' } }),
    namespace('garbled', expires('tomorrow')),
  );
  const extend = (name, by = '2d') => world.requester.extend('preview', name, { by });

  const { previous, expiresAt } = await extend('lively');

  const { labels, annotations, creationTimestamp, uid } = await metadataOf('lively');
  const age = (time) => Date.parse(time) - Date.parse(creationTimestamp);
  expect([age(previous), age(expiresAt), labels['janitor/ttl']]).toEqual([
    DAY_MS,
    3 * DAY_MS,
    '259200s',
  ]);
  expect(annotations).toEqual({ ...applied, 'unwind/expires': expiresAt });
  expect(world.cluster.writesBy('unwind').at(-1).body[0]).toEqual({
    op: 'test',
    path: '/metadata/uid',
    value: uid,
  });
  expect((await extend('labelled')).expiresAt).toBe('2999-01-03T00:00:00Z');
  await expect(extend('b-plain2')).rejects.toThrow('never expires');
  await expect(extend('d-replaced')).rejects.toThrow('never expires');
  await expect(extend('garbled')).rejects.toThrow('tomorrow');
  await expect(extend('absent')).rejects.toThrow('no namespace absent');
  await expect(extend('lively', '-1d')).rejects.toThrow('by');
});
