import { claim, configMap, manifest, namespace, podSpec } from '../../../infra/lab/manifests.ts';
import { Approvals } from '../../../model/execution/approvals.ts';
import { holdToPlan, listedIn } from '../../../model/execution/difference.ts';
import { historyOf } from '../../../model/execution/history.ts';
import { Ledger } from '../../../model/execution/ledger.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { stepFor } from '../../../model/execution/next-step.ts';
import { decideOutcome } from '../../../model/execution/outcome.ts';
import { chooseHooks, unplannedHooks } from '../../../model/hooks/choose.ts';
import { configuredHook } from '../../../model/hooks/configured.ts';
import { hookTarget } from '../../../model/hooks/hook.ts';
import { isHookJob, jobManifest } from '../../../model/hooks/job-manifest.ts';
import { hooksNotRun } from '../../../model/hooks/receipt.ts';
import { decideKept } from '../../../model/planning/keeping.ts';
import { buildPlan } from '../../../model/planning/planner.ts';
import { Config } from '../../../worker/config.ts';
import { ago, answered, environmentOf, HELD, NOW, objectOf } from '../../support/planning.ts';

const PR = namespace('pr-1');
const GOING = namespace('pr-1', { deletionTimestamp: ago(1) });
const JOB = { template: { spec: podSpec() } };
const hook = (when, more = {}) => ({ name: when, when, command: ['true'], ...more });
const job = (when, more = {}) => ({ name: when, when, job: JOB, ...more });
const http = (url) => ({ name: 'call', when: 'after', http: { url } });
const ALL = [hook('after'), hook('drained'), hook('before')];
const configOf = (hooks) => Config.parse({ hooks });

function situationOf(hooks, manifests, { spec, records = [], asked = [], planned, scope } = {}) {
  const config = Array.isArray(hooks) ? configOf(hooks) : hooks;
  const ledger = new Ledger([{ at: NOW, hooks: records }]);
  const approvals = new Approvals(asked);
  const env = environmentOf(manifests, spec, {}, { scope, history: historyOf(ledger, approvals) });
  env.policy.server = 'https://127.0.0.1:6443';
  const chosen = (planned ?? chooseHooks(config, env).hooks).map((it) =>
    configuredHook(config, it, env),
  );
  const plan = buildPlan(env, decideKept(env), [], ledger.deletions, chosen);
  return { env, plan, ledger, approvals, chosen, clock: NOW, giveUpMs: 3_600_000 };
}
const namesOf = (tasks) => tasks.map(({ action, target }) => `${action} ${target.name}`);
const ready = (situation) => namesOf(nextActions(situation).actions.map(({ task }) => task));
const record = (name, state, attempts = 1, failures = 0, endedAt = ago(60)) => ({
  target: hookTarget('Hook', name, name),
  when: name,
  state,
  attempts,
  failures,
  endedAt,
  message: 'It broke.',
});
function ending(situation) {
  const next = nextActions(situation);
  return decideOutcome(situation, next, { results: [], pending: next.asks.map(() => 'asked') });
}

describe('which hooks apply', () => {
  const labelled = namespace('pr-1', { labels: { database: 'yes' } });
  test.each([
    [{ match: 'pr-*' }, {}, true],
    [{ match: 'pr' }, {}, false],
    [{ match: 'pr.1' }, {}, false],
    [{ clusters: ['prev*'] }, {}, true],
    [{ clusters: ['prod*'] }, {}, false],
    [{ selector: 'database=yes' }, {}, true],
    [{ selector: 'database=no' }, {}, false],
    [{ match: 'pr-*', selector: 'cache' }, {}, false],
    [{}, { orphans: true }, false],
    [{}, { mode: 'drain' }, true],
    [{ when: 'after' }, { mode: 'drain' }, false],
    [{ selector: 'database=yes' }, { deleteCluster: true, confirm: 'preview' }, false],
  ])('%j with the spec %j: %s', (more, spec, applies) => {
    const { hooks } = chooseHooks(
      configOf([hook('drained', more)]),
      environmentOf([labelled], spec),
    );
    expect(hooks.length > 0).toBe(applies);
  });

  test("a neighbour's labels choose nothing", () => {
    const env = environmentOf([PR, namespace('pr-12', { labels: { database: 'yes' } })]);
    expect(chooseHooks(configOf([hook('after', { selector: 'database' })]), env).hooks).toEqual([]);
  });

  test('without a namespace, what cannot be run or chosen is named, and the rest runs', () => {
    const config = configOf([
      hook('before'),
      job('drained'),
      hook('after', { selector: 'database' }),
    ]);
    expect(chooseHooks(config, environmentOf([]))).toEqual({
      hooks: [{ name: 'before', when: 'before' }],
      leftOut: ['drained', 'after'].map((name) => hookTarget('Hook', name, name)),
      notChecked: [expect.stringMatching(/drained.*Job/), expect.stringMatching(/after.*selector/)],
    });
    expect(chooseHooks(config, environmentOf([]), ['after']).hooks).toHaveLength(2);
    expect(ending(situationOf(config, [])).ending).toBeUndefined();
  });

  test.each([{}, { namespace: '{{name}}' }])(
    'a Job with %j whose namespace has gone asks only if it was left unfinished',
    (more) => {
      const config = configOf([job('drained', more)]);
      expect(chooseHooks(config, environmentOf([PR])).hooks).toMatchObject([{ remembered: true }]);
      expect(ending(situationOf(config, [])).ending).toBe('completed');

      const { hooks: planned } = chooseHooks(config, environmentOf([]), ['drained']);
      expect(nextActions(situationOf(config, [], { planned })).asks).toMatchObject([
        { kind: 'skip-hook' },
      ]);
    },
  );

  test('the last message names the hooks that were skipped or left out', () => {
    const { hooks } = new Ledger([
      { at: NOW, hooks: [record('a', 'succeeded'), record('b', 'skipped')] },
    ]);
    expect(hooksNotRun(hooks, [hookTarget('Hook', 'c', 'c')])).toEqual([
      'Hook b was skipped.',
      'Hook c was not run, because the environment had no namespace.',
    ]);
  });
});

describe('order', () => {
  const db = configMap('pr-1/db', HELD);
  const done = (...names) => ({ records: names.map((name) => record(name, 'succeeded')) });

  test('each hook holds back what follows it', () => {
    expect(ready(situationOf(ALL, [PR, db, claim('pr-1/data')]))).toEqual(['run before']);
    expect(ready(situationOf(ALL, [PR, db], done('before')))).toEqual(['delete db']);
    expect(ready(situationOf(ALL, [PR, claim('pr-1/data')], done('before')))).toEqual([
      'run drained',
    ]);
    expect(ready(situationOf(ALL, [PR], done('before', 'drained')))).toEqual(['delete pr-1']);
    expect(ready(situationOf(ALL, [GOING], done('before', 'drained')))).toEqual([]);
    expect(ready(situationOf(ALL, [], done('before', 'drained')))).toEqual(['run after']);
    expect(ending(situationOf(ALL, [], done('before', 'drained', 'after'))).ending).toBe(
      'completed',
    );
  });

  test('hooks of one moment run one by one, as the config lists them', () => {
    const hooks = ['z', 'a'].map((name) => hook('before', { name }));
    expect(ready(situationOf(hooks, [PR]))).toEqual(['run z']);
    expect(ready(situationOf(hooks, [PR], done('z')))).toEqual(['run a']);
  });

  test('no hook acts on a namespace that has been made again', () => {
    const scope = { namespaces: [{ name: 'pr-1', uid: 'the-first' }], objects: [] };
    const situation = situationOf([hook('after')], [PR], { scope });
    expect(ready(situation)).toEqual([]);
    expect(ending(situation)).toMatchObject({ ending: 'incomplete' });
  });

  test('in a Terminating namespace a command runs, and a Job is asked about', () => {
    const situation = situationOf([hook('before')], [GOING]);
    expect(ready(situation)).toEqual(['run before']);
    expect(situation.chosen[0].reason).toContain('already being deleted');
    expect(nextActions(situationOf([job('drained')], [GOING])).asks).toMatchObject([
      { kind: 'skip-hook', reason: expect.stringContaining('takes no new objects') },
    ]);
  });
});

describe('failures', () => {
  const after = (last, asked = []) => situationOf(ALL, [PR], { records: [last], asked });
  const spent = record('before', 'failed', 3, 3);

  test('a retry comes after a pause, and an interruption uses none up', () => {
    expect(ready(after(record('before', 'failed', 1, 1, ago(0))))).toEqual([]);
    expect(ready(after(record('before', 'failed', 2, 2)))).toEqual(['run before']);
    expect(ready(after(record('before', 'running', 6, 2)))).toEqual(['run before']);
  });

  test.each([
    [spent, /failed 3 times\. It broke\./],
    [record('before', 'running', 5), /interrupted 5 times/],
  ])('then a person is asked, and nothing moves', (last, reason) => {
    const { asks, actions } = nextActions(after(last));
    expect(asks).toMatchObject([{ kind: 'skip-hook', reason: expect.stringMatching(reason) }]);
    expect(actions).toEqual([]);
  });

  test('each attempt is announced, and a skip is not', () => {
    const said = (situation) => stepFor(situation).announcement;
    expect(said(situationOf(ALL, [PR]))).toBe('Running hook before (timeout 30m)');
    expect(said(after(record('before', 'failed', 1, 1)))).toContain('(attempt 2, timeout 30m)');
    const [ask] = nextActions(after(spent)).asks;
    expect(said(after(spent, [answered(ask, 'approved')]))).toBeUndefined();
  });

  test('an approval skips that hook alone, and a denial deletes nothing', () => {
    const [ask] = nextActions(after(spent)).asks;
    expect(nextActions(after(spent, [answered(ask, 'approved')])).actions).toMatchObject([
      { id: 'run:hook:before', approvalId: 'ap-1' },
    ]);
    const records = [record('before', 'skipped'), record('drained', 'failed', 3, 3)];
    const next = nextActions(
      situationOf(ALL, [PR], { records, asked: [answered(ask, 'approved')] }),
    );
    expect(next).toMatchObject({ actions: [], asks: [{ cause: 'hook:drained' }] });

    const denied = after(spent, [answered(ask, 'denied')]);
    expect(ready(denied)).toEqual([]);
    expect(ending(denied).ending).toBe('incomplete');
  });
});

describe('a config that changes after planning', () => {
  const planned = [{ name: 'drained', when: 'drained' }];

  test.each([[[]], [[hook('drained', { match: 'shop-*' })]]])(
    '%j asks about the planned hook',
    (hooks) => {
      const next = nextActions(situationOf(hooks, [PR, configMap('pr-1/db', HELD)], { planned }));
      expect(next).toMatchObject({ actions: [], asks: [{ kind: 'skip-hook' }] });
    },
  );

  test('a corrected command is used, and a new hook is named but not run', () => {
    const hooks = [hook('before'), hook('drained', { command: ['fixed'] })];
    const { chosen, env } = situationOf(hooks, [PR], { planned });
    expect(chosen.map(({ run }) => run.command)).toEqual([['fixed']]);
    expect(unplannedHooks(configOf(hooks), env, planned)).toEqual([
      expect.stringContaining('Hook before'),
    ]);
  });

  test('a reviewed plan does not allow a hook that it lacks', () => {
    const reviewed = listedIn(situationOf([], [PR]).plan);
    expect(holdToPlan(situationOf([hook('after')], [PR]).plan, reviewed, 'pl-1')).toHaveLength(1);
  });
});

describe("the environment's name", () => {
  const named = (name, definition = hook('after'), more = []) =>
    situationOf([definition], [PR, ...more], { spec: { name, namespaces: ['pr-1'] } }).chosen[0];

  test('it is filled into arguments and values, and other braces stay', () => {
    const definition = hook('after', {
      command: ['drop', '--db={{name}}@{{ cluster }}', '{{.Names}}'],
      env: { WORKSPACE: '{{name}}' },
    });
    expect(named('Team_A.1', definition)).toMatchObject({
      cannotRun: undefined,
      run: {
        command: ['drop', '--db=Team_A.1@preview', '{{.Names}}'],
        env: { WORKSPACE: 'Team_A.1' },
      },
    });
  });

  test.each(['shop', 'SHOP', 'kube-system', 'Default'])('a request cannot borrow %s', (name) => {
    expect(named(name, hook('after'), [namespace('shop')]).cannotRun).toContain(`the name ${name}`);
  });

  test.each(['-rf', 'a; reboot', '$(id)', '../prod', 'a\nb'])('%j is never passed on', (name) => {
    const env = environmentOf([PR], { namespaces: ['pr-1'] });
    env.spec.name = name;
    const { cannotRun } = configuredHook(
      configOf([hook('after')]),
      { name: 'after', when: 'after' },
      env,
    );
    expect(cannotRun).toContain('misread');
  });

  test('it cannot take a request to another domain', () => {
    expect(named('pr-1', http('http://cleanup.{{name}}:8080/')).cannotRun).toBeUndefined();
    expect(named('a.example', http('http://cleanup.{{name}}:8080/')).cannotRun).toContain(
      'DNS label',
    );
    expect(named('a.example', http('http://cleanup.invalid/{{name}}')).cannotRun).toBeUndefined();
  });

  test('a retained namespace may still need what a hook removes', () => {
    const kept = namespace('pr-1', { labels: { 'unwind/retain': 'true' } });
    expect(ready(situationOf(ALL, [kept]))).toEqual([]);
  });
});

describe('a Job', () => {
  const placed = (config) =>
    situationOf(config, [PR, namespace('default'), namespace('ops')]).chosen[0];

  test('it runs in the environment, unless that is gone by then or it may hold a secret', () => {
    expect(placed([job('drained')]).run.namespace).toBe('pr-1');
    expect(placed([job('after')]).run.namespace).toBe('default');
    expect(placed({ ...configOf([job('after')]), ownNamespace: 'ops' }).run.namespace).toBe('ops');
    const source = { variables: [{ path: ['hooks', 0, 'env', 'TOKEN'], value: 'secret' }] };
    expect(placed({ ...configOf([job('drained')]), source }).run.namespace).toBe('default');
  });

  test.each([
    [job('after', { namespace: '{{name}}' }), 'gone by then'],
    [job('before', { namespace: 'nowhere' }), 'does not exist'],
  ])('a namespace that cannot take it is found out in the plan', (definition, why) => {
    expect(placed([definition]).cannotRun).toContain(why);
  });

  test('it has a deadline of its own, and stays out of snapshots', () => {
    const made = jobManifest({ name: 'j', hook: 'dump', timeoutMs: 60_000 }, JOB, { A: 'b' });
    expect(made.spec).toMatchObject({ backoffLimit: 0, activeDeadlineSeconds: 120 });
    expect(isHookJob(objectOf(made))).toBe(true);
    expect(isHookJob(objectOf(manifest('batch/v1', 'Job', 'pr-1/migrate')))).toBe(false);
  });
});
