// Waking and start-controller, with two workers. Polling is throttled to minutes, so it explains nothing.
import { isDeepStrictEqual } from 'node:util';
import { Client, Connection } from '@temporalio/client';
import { UnwindClient } from '../../../api/client.ts';
import { startFleet } from '../../../infra/lab/fleet.ts';
import { startCluster } from '../../../infra/lab/kubernetes.ts';
import {
  configMap,
  defineKind,
  deployment,
  makeReady,
  namespace,
} from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { LAB_TOKENS, runCli } from '../../../infra/lab/unwind.ts';
import { webhookConfiguration } from '../../../infra/lab/webhook.ts';
import { SEARCH_ATTRIBUTES } from '../../../workflows/contract.ts';
import { World } from '../../support/world.ts';

const GONE = 'gone.example.com/cleanup';
const AWAY = 'away.example.com/cleanup';
const world = new World();
let fleet, connection, temporal;

beforeAll(async () => {
  world.cluster = await startCluster();
  const { kubeconfig, context } = world.cluster;
  fleet = await startFleet({
    clusters: { preview: { kubeconfig, context } },
    controllers: [
      { name: 'gone-operator', finalizers: [GONE] },
      { name: 'away-operator', finalizers: [AWAY] },
    ],
  });
  world.requester = new UnwindClient({ url: fleet.url, token: LAB_TOKENS.requester });
  world.approver = new UnwindClient({ url: fleet.url, token: LAB_TOKENS.approver });
  connection = await Connection.connect({ address: fleet.temporalAddress });
  temporal = new Client({ connection });
  await eventually('the search attributes', () => pretendToWait(0));
  await Promise.all(Array.from({ length: 40 }, (_, n) => pretendToWait(n + 1)));
});

afterAll(async () => {
  await connection?.close();
  await fleet?.stop();
  await world.stop();
});

/** The poll throttle counts it, and no worker ever sees it. */
function pretendToWait(n) {
  return temporal.workflow.start('waiting', {
    workflowId: `waiting-${n}`,
    taskQueue: 'unwind',
    startDelay: '1d',
    typedSearchAttributes: [{ key: SEARCH_ATTRIBUTES.state, value: 'awaiting-approval' }],
  });
}

async function stuck(name, finalizer = GONE) {
  await world.environment(name);
  const held = await world.admin.create(configMap(`${name}/held`, { finalizers: [finalizer] }));
  const id = await world.begin(name);
  const [approval] = await world.asked(id);
  return { id, held, approval };
}

const clear = (object) => world.admin.patch(object, { metadata: { finalizers: null } });

async function wakesOf(name) {
  const { events } = await temporal.workflow.getHandle(`teardown/preview/${name}`).fetchHistory();
  return events.filter(
    (event) =>
      event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest.input.name === 'look',
  ).length;
}

/** An operator for the whole cluster, outside every environment, that someone has scaled to zero. */
async function asleep(home, finalize?) {
  const kind = await defineKind(world.admin, 'Widget', `${home}.example.com`);
  const finalizer = `${home}.example.com/cleanup`;
  await world.admin.create(namespace(home));
  const options = { path: `${home}/keeper`, kinds: [kind], finalizer, clusterWide: true, finalize };
  const { deployment: workload, cleaned } = await world.operator(options);
  const scale = (replicas) => world.admin.patch(workload, { spec: { replicas } });
  const state = async () => {
    const { spec, metadata } = await world.admin.get(workload);
    return { replicas: spec.replicas, for: metadata.annotations['unwind/started-for'] };
  };
  const reaches = (wanted) =>
    eventually(JSON.stringify(wanted), async () => isDeepStrictEqual(await state(), wanted));
  await scale(0);

  const tearDown = async (name) => {
    await world.environment(name);
    await world.admin.create(kind(`${name}/${name}`, { metadata: { finalizers: [finalizer] } }));
    const id = await world.begin(name, { finalizerTimeout: '1s' });
    const [force, start] = await world.asked(id);
    return { id, force, start };
  };
  const useUpItsTime = () =>
    world.admin.patch(workload, {
      metadata: { annotations: { 'unwind/started-at': '2020-01-01T00:00:00Z' } },
    });
  return { useUpItsTime, cleaned, scale, state, reaches, tearDown };
}

const AT_ZERO = { replicas: 0, for: undefined };
const refuse = () => Promise.reject(new Error('The bucket is not empty'));

describe('side by side', () => {
  test.concurrent("the environment's own controller is started, and then deleted", async () => {
    await world.environment('own');
    const kind = await defineKind(world.admin, 'Widget', 'own.example.com');
    const finalizer = 'own.example.com/cleanup';
    const operator = await world.operator({ path: 'own/keeper', kinds: [kind], finalizer });
    await world.admin.patch(operator.deployment, { spec: { replicas: 0 } });
    await world.admin.create(kind('own/w', { metadata: { finalizers: [finalizer] } }));
    const id = await world.begin('own', { finalizerTimeout: '1s' });

    await world.decide(id, (await world.asked(id))[1]);

    const run = await world.ended(id);
    await world.expectGone(run);
    expect(run.approvals).toMatchObject([{ state: 'void' }, { state: 'approved' }]);
    expect(operator.cleaned).toEqual(['Widget/w']);
  });

  test.concurrent(
    'two teardowns share a started controller, and the last scales it back',
    async () => {
      let slowIsDone = false;
      const operator = await asleep('shared', ({ metadata }) =>
        metadata.name === 'slow' && !slowIsDone ? refuse() : undefined,
      );
      const [quick, slow] = await Promise.all(['quick', 'slow'].map(operator.tearDown));
      expect(quick).toMatchObject({
        force: { kind: 'force-finalizer' },
        start: { kind: 'start-controller', targets: [{ namespace: 'shared', name: 'keeper' }] },
      });
      expect(await operator.state()).toEqual(AT_ZERO);

      await Promise.all([quick, slow].map(({ id, start }) => world.decide(id, start)));

      await world.expectGone(await world.ended(quick.id));
      await operator.reaches({ replicas: 1, for: slow.id });
      slowIsDone = true;
      await world.expectGone(await world.ended(slow.id));
      expect(await operator.state()).toEqual(AT_ZERO);
      expect(operator.cleaned).toEqual(['Widget/quick', 'Widget/slow']);
      expect(world.writes('slow')).not.toContain('patch widgets/slow');
    },
  );

  test.concurrent(
    'a controller that never becomes ready says why, and a denial scales it back',
    async () => {
      const operator = await asleep('broken', refuse);
      const { id, force } = await operator.tearDown('denied');
      const env = { UNWIND_URL: fleet.url, UNWIND_TOKEN: LAB_TOKENS.approver };

      const approved = await runCli(['approve', id, 'start-controller', '--reason', 'try'], {
        env,
      });

      expect(approved.stdout).toContain('Approved start-controller for Deployment broken/keeper');
      await world.until(id, ({ message }) =>
        /was started, but has no ready pod: "Pod/.test(message),
      );
      await operator.useUpItsTime();
      await world.decide(id, force, 'deny');
      expect(await world.ended(id)).toMatchObject({ state: 'incomplete' });
      expect(await operator.state()).toEqual(AT_ZERO);
    },
  );

  test.concurrent(
    'a controller that someone else has scaled meanwhile is left running',
    async () => {
      const operator = await asleep('wanted', refuse);
      const { id, start } = await operator.tearDown('overruled');
      await world.decide(id, start);
      await operator.reaches({ replicas: 1, for: id });
      await operator.scale(3);
      await operator.scale(1);

      await world.requester.cancel(id);

      expect(await world.ended(id)).toMatchObject({ state: 'cancelled' });
      expect(await operator.state()).toEqual({ replicas: 1, for: undefined });
    },
  );

  test.concurrent(
    'a finalizer cleared by hand wakes the teardown once, and noise never',
    async () => {
      const { id, held } = await stuck('cleared');
      for (let n = 0; n < 20; n++)
        await world.admin.patch(held, { metadata: { annotations: { noise: String(n) } } });

      await clear(held);

      const run = await world.ended(id);
      await world.expectGone(run);
      expect(run.approvals).toMatchObject([{ state: 'void' }]);
      expect(await wakesOf('cleared')).toBe(1);
    },
  );

  test.concurrent(
    'a controller that is installed again takes the offer to force away',
    async () => {
      const { id, held } = await stuck('returns', AWAY);

      await makeReady(world.admin, await world.admin.create(deployment('returns2/away-operator')));

      await world.until(id, ({ approvals }) => approvals[0].state === 'void');
      await clear(held);
      await world.expectGone(await world.ended(id));
    },
  );

  test.concurrent('a dead webhook that someone repairs needs no approval after all', async () => {
    await world.environment('hooked');
    const hook = await world.admin.create(
      webhookConfiguration('hooked', {
        resources: ['configmaps'],
        namespaces: ['hooked'],
        clientConfig: { service: { namespace: 'uninstalled', name: 'webhook' } },
      }),
    );
    const id = await world.begin('hooked');
    expect(await world.asked(id)).toMatchObject([{ kind: 'remove-blocker' }]);

    await world.admin.patch(hook, { webhooks: [{ ...hook.webhooks[0], failurePolicy: 'Ignore' }] });

    await world.expectGone(await world.ended(id));
  });
});

test('what happened while every worker was dead is seen to by the next', async () => {
  const operator = await asleep('crash', refuse);
  const [waiting, cancelled, terminated] = await Promise.all([
    stuck('restart'),
    ...['cancelled', 'terminated'].map(operator.tearDown),
  ]);
  await world.decide(cancelled.id, cancelled.start);
  await operator.reaches({ replicas: 1, for: cancelled.id });
  await world.decide(terminated.id, terminated.start);
  await operator.reaches({ replicas: 1, for: `${cancelled.id},${terminated.id}` });
  await operator.useUpItsTime();
  await Promise.all([cancelled, terminated].map(({ id }) => world.asked(id)));

  await Promise.all([fleet.kill('worker 1'), fleet.kill('worker 2')]);
  await clear(waiting.held);
  await temporal.workflow.getHandle('teardown/preview/terminated').terminate();
  await fleet.start('worker 1');
  await world.requester.cancel(cancelled.id);

  await world.expectGone(await world.ended(waiting.id));
  await operator.reaches(AT_ZERO);
});
