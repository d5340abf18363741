import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { openArchive } from '../../../activities/archive/open.ts';
import { recordSummaries } from '../../../activities/report/record.ts';
import { UnwindClient } from '../../../api/client.ts';
import { startAws } from '../../../infra/lab/aws/index.ts';
import { configMap, ingress } from '../../../infra/lab/manifests.ts';
import { LAB_TOKENS } from '../../../infra/lab/unwind.ts';
import { DEAD, useWorld } from '../../support/world.ts';

const ALB = 'ingress.k8s.aws/resources';
const tokens = [
  { name: '=ci', roles: ['requester'], token: LAB_TOKENS.requester },
  { name: 'oncall', roles: ['approver'], token: LAB_TOKENS.approver },
  { name: 'team', roles: ['viewer'], token: 'team-token', namespaces: ['plain*'] },
];
let aws, site;
const world = useWorld(async () => {
  aws = await startAws();
  site = await aws.site('preview');
  return { settings: site.settings, config: { accounts: { dev: aws.account }, auth: { tokens } } };
});
afterAll(() => aws.stop());

const ids = {};

beforeAll(async () => {
  for (const name of ['plain', 'forced', 'waits']) await world.environment(name);
  const cloud = await site.ingress('forced', 'web');
  await world.admin.create(
    ingress('forced/web', cloud.hosts[0], { finalizers: [ALB] }),
    configMap('waits/held', { finalizers: [DEAD] }),
  );
  for (const name of ['plain', 'forced', 'absent']) ids[name] = await world.begin(name);
  ids.waits = await world.begin('waits', { finalizerTimeout: '1s' });
  await world.decide(ids.forced, (await world.asked(ids.forced))[0]);
  await world.asked(ids.waits);
  await world.ended(ids.absent);
  for (const name of ['plain', 'forced']) await world.expectGone(await world.ended(ids[name]));
});

test('the totals agree with the receipts, and a waiting teardown counts as waiting', async () => {
  const report = await world.requester.report();

  const receipts = await Promise.all([ids.plain, ids.forced].map(world.requester.receipt));
  const kinds = Object.groupBy(
    receipts.flatMap(({ deleted }) => deleted),
    ({ kind }) => kind,
  );
  expect(report.removed).toEqual(
    Object.fromEntries(Object.entries(kinds).map(([kind, all]) => [kind, all.length])),
  );
  expect(report).toMatchObject({
    teardowns: { completed: 3, 'awaiting-approval': 1 },
    foundNothing: 1,
    cleanedUp: { LoadBalancer: 1, TargetGroup: 1 },
    forced: 1,
    timeToGone: { teardowns: 2 },
    waitingForPeople: { teardowns: 2 },
    approvals: { approved: 1, pending: 1 },
    controllers: [{ name: 'aws-load-balancer-controller', teardowns: 1, forced: 1 }],
    forcedIn: { newest: [{ id: ids.forced, details: [expect.stringContaining('by oncall')] }] },
    warnings: [],
  });
  expect(report.cleanedUp).not.toHaveProperty('Ingress');
  expect(report.finalizers.map(({ name }) => name).sort()).toEqual([ALB, DEAD]);
});

test('only the period, the cluster and what the role may view are counted', async () => {
  const team = new UnwindClient({ url: world.server.url, token: 'team-token' });
  expect(await team.report()).toMatchObject({ scoped: true, forced: 0, finalizers: [] });
  expect((await team.report()).teardowns).toEqual({ completed: 1 });
  expect((await world.requester.report({ cluster: 'other' })).teardowns).toEqual({});
  expect((await world.requester.report({ until: '1h' })).teardowns).toEqual({});
  await expect(world.requester.report({ since: 'last month' })).rejects.toThrow('since');

  const { requestedAt } = await world.requester.run(ids.waits);
  const list = await world.server.cli(['list', '--since', requestedAt, '-o', 'json']);
  expect(JSON.parse(list.stdout).items.map(({ id }) => id)).toEqual([ids.waits]);
});

test('the CLI prints it as text, and as CSV whose cells stay text', async () => {
  const { stdout } = await world.server.cli(['report', '--since', '7d']);
  expect(stdout).toMatch(/Teardowns +4 +3 completed, 1 awaiting approval; 1 found nothing to do/);
  expect(stdout).toContain(`${ALB} on Ingress forced/web, approved by oncall`);

  const csv = await world.server.cli(['report', '-o', 'csv', '--table', 'teardowns']);
  const rows = csv.stdout.trim().split('\r\n');
  expect(rows).toHaveLength(5);
  expect(rows.at(-1)).toContain(`${ids.plain},plain,preview,completed,'=ci,`);
});

test("a stored summary keeps the totals when a teardown's records go, and damage is named", async () => {
  const { dataDir } = world.server;
  const { removed, forced } = await world.requester.report();

  await recordSummaries(openArchive({ dataDir }));
  for (const path of [`requests/${ids.forced}.json`, `runs/${ids.forced}`])
    await rm(join(dataDir, 'archive', path), { recursive: true });

  expect(await world.requester.report()).toMatchObject({ removed, forced, warnings: [] });

  const today = new Date().toISOString().slice(0, 10);
  await writeFile(join(dataDir, `archive/summaries/${today}.cut.json`), '{"format":');
  expect((await world.requester.report()).warnings).toEqual([expect.stringContaining('cut')]);
});
