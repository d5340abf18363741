// What Temporal's UI shows of a teardown and of a sweep.
import { openArchive } from '../../../activities/archive/open.ts';
import { tearDownExpired } from '../../../activities/sweep/tear-down.ts';
import { startAws } from '../../../infra/lab/aws/index.ts';
import { configMap, ingress, namespace } from '../../../infra/lab/manifests.ts';
import { loadConfig } from '../../../worker/config.ts';
import { stepsOf, withTemporal } from '../../support/histories.ts';
import { byName, expires, PAST, patiently } from '../../support/sweeps.ts';
import { DEAD, useWorld } from '../../support/world.ts';

const ALB = 'ingress.k8s.aws/resources';
let aws, site;
const world = useWorld(async () => {
  aws = await startAws();
  site = await aws.site('preview');
  const janitor = {
    schedule: '0 0 0 1 1 * 2099',
    clusters: ['preview'],
    concurrency: 1,
    finalizerTimeout: '1h',
  };
  return { settings: site.settings, config: { accounts: { dev: aws.account }, janitor } };
});
afterAll(() => aws.stop());

const rowsOf = async (name) =>
  (await stepsOf(world.server, name)).map((step) => `${step.name}: ${step.summary}`);

test.concurrent('a forced teardown names its steps in order, and says what each does', async () => {
  await world.environment('pr-1');
  const [ours, theirs] = [await site.ingress('pr-1', 'web'), await site.ingress('pr-12', 'web')];
  const web = await world.admin.create(ingress('pr-1/web', ours.hosts[0], { finalizers: [ALB] }));
  const status = { loadBalancer: { ingress: [{ hostname: ours.dnsName }] } };
  await world.admin.patch(web, { status }, 'status');

  const id = await world.begin('pr-1');
  const [approval] = await world.asked(id);
  expect((await rowsOf('pr-1')).join()).not.toContain('forceFinalizers');
  await world.decide(id, approval);
  await world.expectGone(await world.ended(id));

  expect(await theirs.existing()).toEqual(theirs.all);
  const rows = await rowsOf('pr-1');
  // How often it checks while it waits depends on the machine.
  expect([...new Set(rows)]).toEqual([
    'planTeardown: Take inventory and plan',
    'deleteFinalizedObjects: Delete Ingress pr-1/web',
    expect.stringMatching(/^deleteCloudResources: Delete .*DNS record/),
    expect.stringMatching(/^deleteCloudResources: Delete load balancer k8s-/),
    expect.stringMatching(/^deleteCloudResources: Delete .*target group/),
    'deleteFinalizedObjects: Check on Ingress pr-1/web (needs approval)',
    `forceFinalizers: Remove the finalizer ${ALB} from Ingress pr-1/web`,
    'deleteNamespaces: Delete Namespace pr-1',
    expect.stringMatching(/^verifyGone: /),
  ]);
});

test.concurrent('an ordinary teardown lists three times, however many objects it has', async () => {
  await world.environment('plain');
  await world.admin.create(...Array.from({ length: 40 }, (_, n) => configMap(`plain/item-${n}`)));

  await world.expectGone(await world.run('plain'));

  const names = (await stepsOf(world.server, 'plain')).map(({ name }) => name);
  // On a slow machine the namespace can outlast the first watch.
  expect(names.slice(0, 3)).toEqual(['planTeardown', 'deleteNamespaces', 'verifyGone']);
  expect(names.slice(3).filter((name) => name !== 'verifyGone')).toEqual([]);
});

test.concurrent(
  'a sweep links its children, survives their termination, and is outlived by them',
  async () => {
    for (const name of ['a-killed', 'b-slow', 'c-last'])
      await world.environment(name, expires(PAST));
    for (const name of ['a-killed', 'b-slow'])
      await world.admin.create(configMap(`${name}/held`, { finalizers: [DEAD] }));
    const { id } = await world.approver.startSweep({});
    const sweepWhen = (what, wanted) =>
      patiently(what, async () => {
        const sweep = await world.approver.sweep(id);
        return wanted(byName(sweep.expired, 'state'), sweep) && sweep;
      });

    await withTemporal(world.server, async (temporal) => {
      const parent = temporal.workflow.getHandle(`sweep/${id}`);
      const child = (name) => temporal.workflow.getHandle(`teardown/preview/${name}`);
      await sweepWhen('the first child', (states) => states['a-killed']);
      await child('a-killed').terminate();
      await sweepWhen('the second child', (states) => states['b-slow']);
      await parent.cancel();
      const sweep = await sweepWhen('its end', (_, { state }) => state !== 'running');

      expect(sweep.message).toMatch(/cancelled.*\(1 failed, 1 running, 1 not started\)/);
      const { events } = await parent.fetchHistory();
      const linked = events.flatMap(
        (event) =>
          event.childWorkflowExecutionStartedEventAttributes?.workflowExecution.workflowId ?? [],
      );
      expect(linked).toEqual(['teardown/preview/a-killed', 'teardown/preview/b-slow']);
      const slowId = byName(sweep.expired, 'teardownId')['b-slow'];
      expect(await child('b-slow').describe()).toMatchObject({
        status: { name: 'RUNNING' },
        parentExecution: { workflowId: `sweep/${id}` },
        memo: { request: { id: slowId, requestedBy: 'janitor', expired: { sweepId: id } } },
        searchAttributes: {
          UnwindId: [slowId],
          UnwindEnvironment: ['b-slow'],
          UnwindCluster: ['preview'],
        },
      });
      await world.until(slowId, ({ message }) => message.includes(DEAD));
      await world.admin.patch(configMap('b-slow/held'), { metadata: { finalizers: null } });
      expect(await world.admin.intact(namespace('c-last'))).toBe(true);

      // The activity of 0.1.0's sweeps resumes such a list, and starts nothing twice.
      const { configFile, dataDir } = world.server;
      const { signal } = new AbortController();
      const context = {
        config: loadConfig(configFile),
        archive: openArchive({ dataDir }),
        temporal,
        signal,
      };
      await tearDownExpired(context, id, world.server.temporal().taskQueue);
    });

    const { expired } = await world.approver.sweep(id);
    expect(expired.map(({ state }) => state)).toEqual(['failed', 'completed', 'completed']);
    for (const { teardownId } of expired.slice(1))
      await world.expectGone(await world.ended(teardownId));
    expect(await world.admin.intact(namespace('a-killed'))).toBe(true);
  },
);
