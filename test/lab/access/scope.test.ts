import { UnwindClient } from '../../../api/client.ts';
import { configMap, namespace } from '../../../infra/lab/manifests.ts';
import { LAB_TOKENS } from '../../../infra/lab/unwind.ts';
import { send } from '../../support/shell.ts';
import { DEAD, useWorld } from '../../support/world.ts';

const roles = ['requester', 'approver'];
const tokens = [
  { name: 'ci', roles: ['requester'], token: LAB_TOKENS.requester },
  { name: 'oncall', roles: ['approver'], token: LAB_TOKENS.approver },
  { name: 'team', roles, clusters: ['preview'], namespaces: ['a-*'], token: 'team' },
  { name: 'team-laptop', roles, token: 'team-laptop' },
  { name: 'elsewhere', roles, clusters: ['other'], token: 'elsewhere' },
];
const auth = { tokens, aliases: [['team', 'team-laptop']] };
const world = useWorld(() => ({ config: { auth, limits: { runningTeardowns: 4 } } }));
const as = (token: string) => new UnwindClient({ url: world.server.url, token });
const YES = { decision: 'approve', reason: 'checked' } as const;

async function stuck(name: string, token = LAB_TOKENS.requester, finalizers = [DEAD]) {
  await world.environment(name);
  await world.admin.create(configMap(`${name}/stuck`, { finalizers }));
  const { id } = await as(token).tearDown({ name, cluster: 'preview', finalizerTimeout: '1s' });
  const approvals = (await world.asked(id)).map((one) => ({ teardownId: id, id: one.id }));
  return { id, approvals, approvalId: approvals[0].id };
}

test.each([
  { name: 'b-1' },
  { name: 'a-1', namespaces: ['a-1', 'b-1'] },
  { name: 'a-1', namespaces: ['a-1'], selector: 'team=a' },
  { name: 'a-1', namespaces: ['a-1'], deleteCluster: true, confirm: 'preview' },
  { name: 'a-1', orphans: true },
  { name: 'a-1', cluster: { account: 'dev', name: 'preview' } },
])('a role for some namespaces can neither plan nor start %j', async (spec) => {
  const refusal = { status: 403, message: expect.stringContaining('needs the requester role for') };
  await expect(as('team').makePlan({ cluster: 'preview', ...spec })).rejects.toMatchObject(refusal);
  await expect(as('team').tearDown({ cluster: 'preview', ...spec })).rejects.toMatchObject(refusal);
});

test("nor can it hold a controller, or take another environment's name", async () => {
  const refusal = { status: 403 };
  await expect(as('team').hold({ cluster: 'preview', controller: 'argocd' })).rejects.toMatchObject(
    refusal,
  );
  await expect(
    as('team').tearDown({ name: 'b-1', cluster: 'preview', namespaces: ['a-1'] }),
  ).rejects.toMatchObject(refusal);
  expect(
    (await send(`${world.server.url}/v1/environments/preview/b-1`, 'DELETE', { token: 'team' }))
      .status,
  ).toBe(403);
});

test('runs outside a grant are out of sight on every route, and those inside can be decided', async () => {
  const [own, inside, outside] = await Promise.all([
    stuck('a-own', 'team'),
    stuck('a-in'),
    stuck('b-out'),
  ]);
  const plan = await world.plan('b-out2');

  const {
    json: { paths },
  } = await send(`${world.server.url}/openapi.json`, 'GET');
  const routes = Object.entries(paths)
    .filter(([path]) => /^\/v1\/(teardowns|plans)\/\{id\}/.test(path))
    .flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => [method.toUpperCase(), path]),
    );
  expect(routes.length).toBeGreaterThanOrEqual(9);
  for (const [method, path] of [
    ...routes,
    ['GET', '/v1/environments/preview/b-out'],
    ['GET', `/v1/plans/${plan.id}`],
  ]) {
    const url =
      world.server.url +
      path.replace('{id}', outside.id).replace('{approvalId}', outside.approvalId);
    for (const token of ['team', 'elsewhere']) {
      const { status } = await send(url, method, {
        token,
        body: path.includes('approvals') ? YES : undefined,
      });
      expect([token, method, path, status]).toEqual([token, method, path, 404]);
    }
  }
  const team = as('team');
  expect((await team.list('teardown')).items.map(({ name }) => name).sort()).toEqual([
    'a-in',
    'a-own',
  ]);
  const inbox = (await team.approvals()).items.map(({ name, cannotApprove }) => [
    name,
    cannotApprove,
  ]);
  expect(Object.fromEntries(inbox)).toStrictEqual({
    'a-in': undefined,
    'a-own': expect.stringContaining('team asked for'),
  });
  expect(await as('elsewhere').approvals()).toEqual({ items: [], unanswered: [] });
  expect(await as('elsewhere').clusters()).toEqual({ items: [] });
  await expect(as('team-laptop').decide(own.id, own.approvalId, YES)).rejects.toMatchObject({
    status: 403,
  });

  const approvals = [own, inside, outside].flatMap((run) => run.approvals);
  const { items } = await team.decideMany({ ...YES, approvals });
  expect(items.map(({ status }) => status)).toEqual([403, 200, 404]);
  await world.expectGone(await world.ended(inside.id));
  for (const name of ['a-own', 'b-out'])
    expect(await world.admin.intact(namespace(name))).toBe(true);
  for (const { id } of [own, outside]) await world.ended((await world.requester.cancel(id)).id);
});

test('at the limit a new teardown gets 429, and one call decides 200 approvals', async () => {
  const finalizers = Array.from({ length: 50 }, (_, n) => `n${n}.example.com/cleanup`);
  const runs = await Promise.all(
    ['w', 'x', 'y', 'z'].map((name) => stuck(name, undefined, finalizers)),
  );
  const start = (name: string) =>
    send(`${world.server.url}/v1/teardowns`, 'POST', {
      token: LAB_TOKENS.requester,
      body: { name, cluster: 'preview', finalizerTimeout: '1s' },
    });
  expect(await start('fifth')).toMatchObject({ status: 429, headers: { 'retry-after': '30' } });
  expect(await start('w')).toMatchObject({ status: 202, json: { id: runs[0].id } });

  const approvals = runs.flatMap((run) => run.approvals);
  expect(approvals).toHaveLength(200);
  const { items } = await world.approver.decideMany({ ...YES, approvals });
  expect(items).toEqual(approvals.map((one) => ({ ...one, status: 200, state: 'approved' })));
  for (const { id } of runs) await world.expectGone(await world.ended(id));
  expect((await start('fifth')).status).toBe(202);
});
