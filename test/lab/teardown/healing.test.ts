// Waking and start-controller, with two workers. Polling is throttled to minutes, so it explains nothing.
import { Client, Connection } from '@temporalio/client';
import { UnwindClient } from '../../../api/client.ts';
import { startFleet } from '../../../infra/lab/fleet.ts';
import { startCluster } from '../../../infra/lab/kubernetes.ts';
import { configMap, deployment, makeReady } from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { LAB_TOKENS } from '../../../infra/lab/unwind.ts';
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
  await Promise.all(Array.from({ length: 60 }, (_, n) => pretendToWait(n + 1)));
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

describe('side by side', () => {
  test.concurrent('a finalizer cleared by hand wakes the teardown once, and noise never', async () => {
    const { id, held } = await stuck('cleared');
    for (let n = 0; n < 20; n++)
      await world.admin.patch(held, { metadata: { annotations: { noise: String(n) } } });

    await clear(held);

    const run = await world.ended(id);
    await world.expectGone(run);
    expect(run.approvals).toMatchObject([{ state: 'void' }]);
    expect(await wakesOf('cleared')).toBe(1);
  });

  test.concurrent('a controller that is installed again takes the offer to force away', async () => {
    const { id, held } = await stuck('returns', AWAY);

    await makeReady(world.admin, await world.admin.create(deployment('returns2/away-operator')));

    await world.until(id, ({ approvals }) => approvals[0].state === 'void');
    await clear(held);
    await world.expectGone(await world.ended(id));
  });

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

test('a finalizer cleared while every worker was dead is noticed by the next', async () => {
  const { id, held } = await stuck('restart');
  await Promise.all([fleet.kill('worker 1'), fleet.kill('worker 2')]);
  await clear(held);

  await fleet.start('worker 1');

  await world.expectGone(await world.ended(id));
});
