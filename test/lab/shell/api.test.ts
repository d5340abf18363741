import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { Archive } from '../../../activities/archive/archive.ts';
import { requestDoc } from '../../../activities/archive/documents.ts';
import { FolderStore } from '../../../activities/archive/folder-store.ts';
import { eventStream } from '../../../api/runs/events.ts';
import { UnwindClient } from '../../../api/client.ts';
import { updatesOf } from '../../../cli/follow/updates.ts';
import { startCluster, type LabCluster } from '../../../infra/lab/kubernetes.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { LAB_TOKENS, startUnwind, type LabServer } from '../../../infra/lab/unwind.ts';
import type { Teardown } from '../../../model/run.ts';
import { DECIDE_UPDATE, DECISION_ERRORS } from '../../../workflows/contract.ts';
import { environment, send, type Sent } from '../../support/shell.ts';

const { viewer, requester, approver } = LAB_TOKENS;
const BOTH_ROLES = 'lab-both-token';

let cluster: LabCluster;
let server: LabServer;
let temporal: Client;

beforeAll(async () => {
  cluster = await startCluster();
  const tokens = [
    ...Object.entries(LAB_TOKENS).map(([role, token]) => ({ name: role, roles: [role], token })),
    { name: 'both', roles: ['requester', 'approver'], token: BOTH_ROLES },
  ];
  const lab = { kubeconfig: cluster.kubeconfig, context: cluster.context };
  server = await startUnwind({ auth: { tokens }, clusters: { lab } });
  temporal = new Client({ connection: Connection.lazy({ address: server.temporal().address }) });
});
afterAll(async () => {
  await temporal?.connection.close();
  await server?.stop();
  await cluster?.stop();
});

const call = (method: string, path: string, sent?: Sent) =>
  send(server.url + path, method, { token: requester, ...sent });
const spec = (name: string) => ({ name, cluster: 'lab', finalizerTimeout: '1s' });

function reaching(state: string, id: string): Promise<Teardown> {
  return eventually(`${id} to be ${state}`, async () => {
    const { json } = await call('GET', `/v1/teardowns/${id}`);
    return json.state === state && json;
  });
}

async function stuckTeardown(name: string, token = requester) {
  const object = await environment(cluster, name, true);
  const { json } = await call('POST', '/v1/teardowns', { body: spec(name), token });
  const { id, approvals } = await reaching('awaiting-approval', json.id);
  const approvalId = approvals[0]?.id;
  const decide = (decision: string, by: string) =>
    call('POST', `/v1/teardowns/${id}/approvals/${approvalId}`, {
      token: by,
      body: { decision, reason: 'checked' },
    });
  return { id, object, approvalId, decide };
}

test.concurrent('the same request twice gives one teardown, and a different one 409', async () => {
  const bystander = await environment(cluster, 'twice-2');
  await environment(cluster, 'twice', true);
  const post = (body: object) => call('POST', '/v1/teardowns', { body });
  const replies = await Promise.all([1, 2, 3].map(() => post(spec('twice'))));
  const id = replies[0]?.json.id;
  for (const { status, headers } of replies) {
    expect([status, headers.location]).toEqual([202, `/v1/teardowns/${id}`]);
  }
  const other = await post({ ...spec('twice'), namespaces: ['twice-2'] });
  expect(other.json).toMatchObject({ status: 409, runningId: id });
  expect((await call('POST', `/v1/teardowns/${id}/restore`, { token: approver })).status).toBe(409);

  expect((await call('POST', `/v1/teardowns/${id}/cancel`)).status).toBe(202);
  await reaching('cancelled', id);
  const next = (await post(spec('twice'))).json.id;
  expect(next).not.toBe(id);
  // The workflow id now belongs to the new teardown, which the old one's id must not reach.
  expect((await call('POST', `/v1/teardowns/${id}/cancel`)).json.state).toBe('cancelled');
  await reaching('awaiting-approval', next);

  const first = (await call('GET', '/v1/teardowns?name=twice&limit=1')).json;
  const rest = (await call('GET', `/v1/teardowns?name=twice&after=${first.next}`)).json;
  expect([first.items, rest]).toMatchObject([[{ id: next }], { items: [{ id }], next: null }]);
  const cancelled = await call('GET', '/v1/teardowns?name=twice&state=cancelled&cluster=lab');
  expect(cancelled.json.items).toMatchObject([{ id }]);
  expect(await cluster.admin.intact(bystander)).toBe(true);
});

test.concurrent('only an approver who did not ask can approve, through the API', async () => {
  const { id, object, approvalId, decide } = await stuckTeardown('roles', BOTH_ROLES);
  const pending = await call('GET', '/v1/approvals', { token: viewer });
  expect(pending.json.items).toContainEqual(
    expect.objectContaining({ id: approvalId, teardownId: id, name: 'roles', cluster: 'lab' }),
  );
  for (const token of [viewer, requester, BOTH_ROLES]) {
    expect((await decide('approve', token)).status).toBe(403);
  }
  const at = new Date().toISOString();
  const decision = {
    decision: 'approve',
    by: 'approver',
    at,
    reason: '',
    signature: '0'.repeat(64),
  };
  const unsigned = temporal.workflow
    .getHandle('teardown/lab/roles')
    .executeUpdate(DECIDE_UPDATE, { args: [{ runId: id, approvalId, decision }] });
  await expect(unsigned).rejects.toMatchObject({ cause: { type: DECISION_ERRORS.forged } });
  expect((await cluster.admin.get(object))?.metadata.finalizers).toHaveLength(1);

  const approved = { state: 'approved', decidedBy: 'approver', decisionReason: 'checked' };
  expect((await decide('approve', approver)).json).toMatchObject(approved);
  expect((await decide('deny', approver)).status).toBe(409);
  await reaching('completed', id);
  expect((await decide('approve', approver)).json).toMatchObject(approved);
  const receipt = await call('GET', `/v1/teardowns/${id}/receipt`, { token: viewer });
  expect(receipt.json).toMatchObject({ requestedBy: 'both', approvals: [approved] });
});

test.concurrent('events stream to the end of the run, and resume from Last-Event-ID', async () => {
  const { id, decide } = await stuckTeardown('events');
  const path = `/v1/teardowns/${id}/events`;
  const ids = (text: string) => [...text.matchAll(/^id: (\d+)$/gm)].map(([, seq]) => Number(seq));
  const live = call('GET', path, { headers: { 'last-event-id': '1' } });
  await decide('deny', approver);

  const { text, headers } = await live;
  const all = ids((await call('GET', path)).text);
  expect(headers['content-type']).toBe('text/event-stream');
  expect(text).toMatch(/event: end\ndata: {"state":"incomplete".*\n\n$/);
  expect(all.length).toBeGreaterThan(2);
  expect(all).toEqual(all.map((_, index) => index + 1));
  expect(ids(text)).toEqual(all.slice(1));
});

test.concurrent(
  'a follower of a waiting teardown asks Temporal only when it has moved',
  async () => {
    const { id, decide } = await stuckTeardown('followed');
    const queries = [];
    const counting = { query: (input, next) => (queries.push(input.queryType), next(input)) };
    const context = {
      archive: new Archive(new FolderStore(join(server.dataDir, 'archive'))),
      settings: server.temporal(),
      temporal: new Client({
        connection: temporal.connection,
        interceptors: { workflow: [counting] },
      }),
    };
    const request = await context.archive.read(requestDoc(id));
    const stream = eventStream(context, request, 0, new AbortController().signal);
    const handle = temporal.workflow.getHandle('teardown/lab/followed');

    // The run itself looks ever less often, so a span between two keep-alives comes to be quiet.
    await eventually('a quiet span', async () => {
      const [asked, { historyLength }] = [queries.length, await handle.describe()];
      const { value } = await stream.next();
      const rested = (await handle.describe()).historyLength === historyLength;
      return rested && value.startsWith(':') && queries.length === asked;
    });

    await decide('deny', approver);
    expect((await Array.fromAsync(stream)).at(-1)).toContain('event: end');
  },
);

test.concurrent('a workflow that is terminated in Temporal shows as failed', async () => {
  const { id, decide } = await stuckTeardown('terminated');
  const updates = updatesOf(new UnwindClient({ url: server.url, token: viewer }), id, () => {});
  await updates.next();
  await temporal.workflow.getHandle('teardown/lab/terminated').terminate();
  expect((await Array.fromAsync(updates)).at(-1)?.run.state).toBe('failed');
  expect((await reaching('failed', id)).message).toContain('terminated');
  expect((await decide('approve', approver)).status).toBe(409);
  expect((await call('GET', `/v1/teardowns/${id}/events`)).text).toContain('event: end');
  expect((await call('GET', '/v1/approvals')).text).not.toContain(id);
});

test.concurrent('an environment can be deleted and looked up by its name', async () => {
  const bystander = await environment(cluster, 'named-2');
  const object = await environment(cluster, 'named');
  const { id } = (await call('DELETE', '/v1/environments/lab/named')).json;
  const ended = await reaching('completed', id);
  expect((await call('GET', '/v1/environments/lab/named')).json).toEqual(ended);
  expect(await cluster.admin.get(object)).toBeUndefined();
  expect(await cluster.admin.intact(bystander)).toBe(true);
  expect((await call('POST', `/v1/teardowns/${id}/cancel`)).status).toBe(409);
});

test.concurrent('bad requests name their cause and start nothing', async () => {
  const bystander = await environment(cluster, 'bad');
  const body = spec('bad');
  const cases: [Sent, number, string][] = [
    [{ body, token: 'wrong' }, 401, 'Authorization'],
    [{ body, token: viewer }, 403, 'requester role'],
    [{}, 400, 'body: is required'],
    [{ body: '{"name":' }, 400, 'body: is not valid JSON'],
    [{ body: { ...body, dryRun: true } }, 400, 'dryRun: is not a known field'],
    [{ body: { ...body, selector: '' } }, 400, 'selector: '],
    [{ body: { ...body, name: 7 } }, 400, 'name: must be text'],
    [{ body: { ...body, cluster: 'prod' } }, 422, 'cluster: prod'],
    [{ body: { ...body, planId: 'pl-00000000000000000' } }, 422, 'planId: '],
    [{ body: { ...body, namespaces: ['bad', 'kube-system'] } }, 403, 'kube-system'],
    [{ body: JSON.stringify(body).padEnd(65_537) }, 413, '65536 bytes'],
  ];
  for (const [sent, status, detail] of cases) {
    const { json, headers } = await call('POST', '/v1/teardowns', sent);
    expect(json).toMatchObject({ status, detail: expect.stringContaining(detail) });
    expect(headers['content-type']).toContain('application/problem+json');
  }
  expect((await call('DELETE', '/v1/environments/lab/bad?dryRun=true')).status).toBe(400);
  expect((await call('GET', '/v1/teardowns/..%2Fkeys%2Fsigning')).status).toBe(404);
  const hold = { cluster: 'prod', controller: 'karpenter' };
  expect((await call('POST', '/v1/holds', { body: hold })).status).toBe(422);
  expect((await call('GET', '/v1/teardowns?name=bad')).json.items).toEqual([]);
  expect(await cluster.admin.intact(bystander)).toBe(true);
});

test.concurrent('a plan is read from a body with a byte-order mark, and kept', async () => {
  const object = await environment(cluster, 'planned');
  const body = `\uFEFF${JSON.stringify(spec('planned'))}\r\n`;
  const { json } = await call('POST', '/v1/plans', { body });
  expect(json).toMatchObject({ steps: [{ target: { kind: 'Namespace', name: 'planned' } }] });
  expect((await call('GET', `/v1/plans/${json.id}`, { token: viewer })).json).toEqual(json);
  expect(await cluster.admin.intact(object)).toBe(true);
});

test.concurrent('the OpenAPI document needs no token', async () => {
  const { paths } = (await call('GET', '/openapi.json', { token: undefined })).json;
  const { schema } = paths['/v1/teardowns'].post.requestBody.content['application/json'];
  expect(schema.required).toEqual(['name', 'cluster']);
  expect(paths['/v1/teardowns/{id}/cancel'].post).not.toHaveProperty('requestBody');
});

test.concurrent(
  'in CI, down exits 4 at an approval, and follows the teardown when run again',
  async () => {
    const bystander = await environment(cluster, 'cli-2');
    const object = await environment(cluster, 'cli', true);
    const down = ['down', 'cli', '--finalizer-timeout', '1s'];
    expect(await server.cli(down)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--yes'),
    });
    expect(await cluster.admin.intact(object)).toBe(true);

    const paused = await server.cli([...down, '--yes']);
    expect(paused).toMatchObject({
      code: 4,
      stdout: expect.stringContaining('Plan for cli on lab'),
    });
    const [, id = '', approvalId = ''] =
      /unwind approve (\S+) (\S+) --reason/.exec(paused.stdout) ?? [];
    const approve = ['approve', id, approvalId, '--reason', 'checked'];
    expect((await server.cli(approve)).code).toBe(3);
    const again = await server.cli([...down, '-o', 'json']);
    expect([again.code, JSON.parse(again.stdout).id]).toEqual([4, id]);

    expect((await server.cli([...approve, '--wait'], approver)).code).toBe(0);
    expect((await server.cli(['receipt', 'cli'])).stdout).toContain('approved by approver');
    expect(await cluster.admin.get(object)).toBeUndefined();
    expect(await cluster.admin.intact(bystander)).toBe(true);
  },
);

test.concurrent.each([
  [['down', 'default', '--yes'], 3, 'system namespace'],
  [['down', '--yes'], 2, 'NAME'],
  [['down', 'a', '-l', 'a=b', '-l', 'c=d'], 2, 'only once'],
  [['down', 'a', '--yes', '-l', ''], 2, 'selector: '],
  [['plan', '-f', 'absent.yaml'], 2, 'absent.yaml: there is no such file'],
  [['status', 'nothing'], 2, 'No teardown'],
])('unwind %j exits %i', async (args, code, message) => {
  expect(await server.cli(args)).toEqual({
    code,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});
