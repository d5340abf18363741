// One teardown for several stuck namespaces: they share approvals, and hold each other back in nothing.
import { requestDoc } from '../../../activities/archive/documents.ts';
import { teardownVariables } from '../../../activities/hooks/attempt.ts';
import { planHooks } from '../../../activities/hooks/planned.ts';
import { lockScope, withoutCovered } from '../../../activities/teardown/scope-locks.ts';
import { checkTagged, planTagged } from '../../../activities/teardown/tagged.ts';
import {
  boundVolume,
  claim,
  configMap,
  ingress,
  namespace,
  podSpec,
} from '../../../infra/lab/manifests.ts';
import { webhookConfiguration } from '../../../infra/lab/webhook.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { configuredHook } from '../../../model/hooks/configured.ts';
import { decideKept } from '../../../model/planning/keeping.ts';
import { buildPlan } from '../../../model/planning/planner.ts';
import { adoptionSpec } from '../../../model/stuck/adoption.ts';
import { Config } from '../../../worker/config.ts';
import { SEARCH_ATTRIBUTES } from '../../../workflows/contract.ts';
import { memoryArchive } from '../../support/memory-archive.ts';
import { ago, answered, situationOf } from '../../support/planning.ts';

const ALB = 'ingress.k8s.aws/resources';
const NAMES = ['pr-1', 'pr-2'];
const spec = { name: 'stuck_0123abcd', namespaces: NAMES, terminating: NAMES };
const going = (name) =>
  namespace(name, {
    uid: name,
    deletionTimestamp: ago(600),
    labels: { 'kubernetes.io/metadata.name': name },
  });
const web = (name) =>
  ingress(`${name}/web`, 'example.com', {
    uid: `${name}/web`,
    finalizers: [ALB],
    deletionTimestamp: ago(590),
  });
const balancerOf = (name) => ({
  resource: { system: 'aws', kind: 'LoadBalancer', name, uid: `arn:${name}` },
  decision: 'delete',
  reason: 'It is tagged.',
  owners: [{ kind: 'Ingress', namespace: name, name: 'web' }],
  after: [],
});
const deadWebhook = webhookConfiguration('gone', {
  resources: ['configmaps'],
  clientConfig: { service: { namespace: 'uninstalled', name: 'webhook' } },
});
Object.assign(deadWebhook.webhooks[0], { failurePolicy: 'Fail' });
const behindWebhook = [deadWebhook, going('pr-2'), configMap('pr-2/settings')];

/** What is done and asked next, once the first questions of these kinds have been answered. */
function after(manifests, answers = {}, findings = []) {
  const { asks } = nextActions(situationOf(manifests, { spec, findings }));
  const asked = asks
    .filter(({ kind }) => answers[kind])
    .map((ask) => answered(ask, answers[ask.kind], ask.kind));
  expect(asked).toHaveLength(Object.keys(answers).length);
  const next = nextActions(situationOf(manifests, { spec, findings, asked }));
  return {
    actions: next.actions.map(({ id }) => id),
    asks: next.asks.map(({ kind, targets }) => `${kind} ${targets.map(({ uid }) => uid).join()}`),
    running: [...next.statuses].flatMap(([{ id }, { state }]) => (state === 'running' ? id : [])),
  };
}

describe.each(['pending', 'denied'])("while another namespace's dead webhook is %s", (state) => {
  const webhook = { 'remove-blocker': state };

  test('an approved finalizer is forced, except behind the webhook', () => {
    const manifests = [going('pr-1'), web('pr-1'), ...behindWebhook, web('pr-2')];
    const { actions } = after(manifests, { ...webhook, 'force-finalizer': 'approved' });
    expect(actions).toEqual([`force:pr-1/web:${ALB}`]);
  });

  test('a load balancer is deleted, except behind the webhook', () => {
    const manifests = [going('pr-1'), web('pr-1'), ...behindWebhook, web('pr-2')];
    expect(after(manifests, webhook, NAMES.map(balancerOf)).actions).toEqual(['delete:arn:pr-1']);
  });

  test('a namespace that is about to go is waited for', () => {
    expect(after([going('pr-1'), ...behindWebhook], webhook).running).toEqual(['delete:pr-1']);
  });
});

test('a cause is asked about once, or without the namespace that a denial has stopped', () => {
  const manifests = [going('pr-1'), web('pr-1'), ...behindWebhook, web('pr-2')];
  const asks = (state) => after(manifests, { 'remove-blocker': state }, [balancerOf('pr-2')]).asks;
  expect(asks('pending')).toEqual([expect.stringMatching(/^remove-blocker/)]);
  expect(asks('denied')).toEqual(['force-finalizer pr-1/web']);
});

test("a volume goes once its own namespace has, though another's finalizer was denied", () => {
  const volumes = NAMES.map((name) =>
    boundVolume(claim(`${name}/data`, { uid: `${name}/data` }), 'Delete', `vol-${name}`, {
      uid: `volume-${name}`,
      name: `volume-${name}`,
    }),
  );
  const { actions } = after([going('pr-2'), web('pr-2'), ...volumes], {
    'force-finalizer': 'denied',
  });
  expect(actions).toEqual(['delete:volume-pr-1']);
});

test('a namespace that watch has just adopted is left to it, and the rest are not refused', async () => {
  const all = NAMES.map((name) => ({ name, uid: `0123abcd${name}` }));
  const planned = (namespaces) => ({
    scope: { namespaces, objects: [] },
    cluster: { uid: 'cluster' },
    hooks: namespaces.map(({ name }) => ({ name: 'db', environment: name })),
  });
  const request = (id, namespaces) => ({
    kind: 'teardown',
    id,
    requestedBy: 'watch',
    requestedAt: ago(1),
    spec: adoptionSpec('preview', namespaces),
  });
  const [watched, group] = [request('td-1', all.slice(1)), request('td-2', all)];
  const running = {
    status: { name: 'RUNNING' },
    typedSearchAttributes: new Map([[SEARCH_ATTRIBUTES.id, watched.id]]),
  };
  const temporal = { workflow: { getHandle: () => ({ describe: async () => running }) } };
  const context = { archive: memoryArchive(), temporal };
  await context.archive.create(requestDoc(watched.id), watched);
  await lockScope(context, watched, planned(all.slice(1)));

  expect(await lockScope(context, group, planned(all))).toContain('already covers');
  const rest = await withoutCovered(context, group, planned(all));
  expect(rest).toEqual(planned(all.slice(0, 1)));
  expect(await lockScope(context, group, rest)).toBeUndefined();

  const scope = { namespaces: [{ name: 'pr-1', uid: 'pr-1' }], objects: [] };
  const { plan } = situationOf([...NAMES.map(going), web('pr-2')], { spec, scope });
  expect(plan.tasks.map(({ id }) => id)).toEqual(['delete:pr-1']);
  expect(plan.kept).toMatchObject([{ reason: expect.stringContaining('another teardown') }]);
});

describe('hooks', () => {
  const command = (when, more = {}) => ({
    name: when,
    when,
    command: ['drop', '{{name}}'],
    ...more,
  });
  const job = { name: 'dump', when: 'drained', job: { template: { spec: podSpec() } } };

  async function hooked(hooks, manifests, options = {}) {
    const context = { config: Config.parse({ hooks }), archive: memoryArchive() };
    const situation = situationOf(manifests, { spec, ...options });
    const { env } = situation;
    env.policy.server = 'https://127.0.0.1:6443';
    const { hooks: planned } = await planHooks(context, env);
    const configured = planned.map((hook) => configuredHook(context.config, hook, env));
    const plan = buildPlan(env, decideKept(env), options.findings, undefined, configured);
    const next = nextActions({ ...situation, plan });
    return { context, configured, ...next, ready: next.actions.map(({ id }) => id) };
  }

  test("each runs under the name of each namespace that it matches, and never the group's", async () => {
    const labelled = namespace('pr-2', { ...going('pr-2').metadata, labels: { cache: 'yes' } });
    const { context, configured } = await hooked(
      [
        command('before', { match: '*-1' }),
        command('drained', { selector: 'cache' }),
        command('after'),
      ],
      [going('pr-1'), labelled],
    );
    const variable = (hook) =>
      teardownVariables({ context, request: { spec: { ...spec, cluster: 'preview' } }, hook })
        .UNWIND_ENVIRONMENT;
    expect(configured.map((it) => [it.target.uid, it.run.command[1], variable(it)])).toEqual([
      ['hook:pr-1/before', 'pr-1', 'pr-1'],
      ['hook:pr-1/after', 'pr-1', 'pr-1'],
      ['hook:pr-2/drained', 'pr-2', 'pr-2'],
      ['hook:pr-2/after', 'pr-2', 'pr-2'],
    ]);
  });

  test.each(['drained', 'after'])('%s waits for its own namespace only', async (when) => {
    const { ready } = await hooked([command(when)], [going('pr-2'), web('pr-2')]);
    expect(ready).toEqual([`run:hook:pr-1/${when}`]);
  });

  test("before holds back its own namespace's cloud only", async () => {
    const { ready } = await hooked(
      [command('before', { match: 'pr-2' })],
      NAMES.flatMap((name) => [going(name), web(name)]),
      { findings: NAMES.map(balancerOf) },
    );
    expect(ready).toEqual(['run:hook:pr-2/before', 'delete:arn:pr-1']);
  });

  test.each([
    ['before planning', undefined],
    ['since', { namespaces: NAMES.map((name) => ({ name, uid: name })), objects: [] }],
  ])('none acts on a namespace that was replaced %s', async (_, scope) => {
    const { ready } = await hooked([command('after')], [namespace('pr-2')], { scope });
    expect(ready).toEqual(['run:hook:pr-1/after']);
  });

  test('a Job that no namespace can take is one question', async () => {
    const { asks } = await hooked([job], NAMES.map(going));
    expect(asks).toMatchObject([
      {
        kind: 'skip-hook',
        reason: expect.stringContaining('Its Job needs the namespace of its environment, which is'),
        targets: [{ namespace: 'pr-1' }, { namespace: 'pr-2' }],
      },
    ]);
  });
});

test("what carries any namespace's tag is planned, and must be gone at the end", async () => {
  const buckets = new Set(['pr-1', 'pr-2', 'pr-3']);
  const tagsOf = (name) => ({ environment: name });
  const search = {
    list: async () => ({
      entries: [...buckets].map((name) => ({
        resource: { system: 'aws', kind: 'bucket', name, uid: name },
        tags: tagsOf(name),
      })),
      denied: [],
      notChecked: [],
    }),
    read: async ({ name }) =>
      buckets.has(name) ? { state: 'exists', tags: tagsOf(name) } : { state: 'gone' },
    valueOf: (tags, key) => tags[key],
    aliasesOf: () => [],
  };
  const context = { clouds: { tagSearch: async () => search } };
  const situation = situationOf([], {
    spec,
    cluster: { cloud: { environmentTag: 'environment' } },
  });
  const { env, ledger } = situation;
  const seen = { env, findings: [] };
  const journal = { append: async ({ tagged }) => (ledger.tagged = tagged) };
  const end = (waitedMs) =>
    checkTagged(context, journal, seen, { ...situation, clock: waitedMs }, { ending: 'completed' });

  ledger.tagged = await planTagged(context, seen, ledger);
  expect(ledger.tagged.left).toMatchObject([{ name: 'pr-1' }, { name: 'pr-2' }]);
  buckets.delete('pr-1');
  expect((await end(0)).state).toBe('running');
  expect(await end(60_000)).toEqual({
    ending: 'incomplete',
    message: '1 resource tagged environment=pr-2 is left: bucket pr-2. Removed 0 resources.',
  });
  expect(ledger.tagged).toMatchObject({ gone: [{ name: 'pr-1' }], kept: [] });
  buckets.delete('pr-2');
  expect((await end(60_000)).ending).toBe('completed');
});
