import { doc } from '../../../activities/archive/archive.ts';
import { requestDoc, resultDoc } from '../../../activities/archive/documents.ts';
import { releaseHold } from '../../../activities/hold/release.ts';
import { KubeError } from '../../../activities/kubernetes/api.ts';
import {
  commentDoc,
  statusDoc,
  teardownPullRequestsDoc,
} from '../../../activities/pull-requests/documents.ts';
import { StoredSummaries } from '../../../activities/report/stored.ts';
import { summarise } from '../../../activities/report/summarise.ts';
import { pruneArchive } from '../../../activities/retention/prune.ts';
import { adoptionDoc, declinedDoc } from '../../../activities/stuck/documents.ts';
import { sweepDoc } from '../../../activities/sweep/documents.ts';
import { startingDoc } from '../../../activities/teardown/started-controllers.ts';
import { makeId } from '../../../model/ids.ts';
import { DAY_MS } from '../../../model/period.ts';
import { Config } from '../../../worker/config.ts';
import { REQUEST_MEMO } from '../../../workflows/contract.ts';
import { workflowIdOf } from '../../../workflows/ids.ts';
import { memoryArchive } from '../../support/memory-archive.ts';
import { sampleArchive } from '../../support/released.ts';

// The runs in 0.1.0's sample archive.
const FORCED = 'td-zd1wrut3dbd723549';
const CANCELLED = 'td-zd1wruk349f2017e1';
const EXPIRED = 'td-zd1wruf1qde594a1b';
const WAITING = 'td-zd1wrumbjadb80b7d';
const HOLD = 'hd-zd1wruh86ca0dbefd';
const RESTORE = 'rs-zd1wrumoqabaff743';
const SWEEP = 'sw-zd1wruf4j550cd314';
const FORCED_PLAN = 'pl-zd1wruu5p8d36d7ca';
const RECORDED_AT = Date.parse('2026-12-25T16:48:00Z');
const LATER = RECORDED_AT + 10 * DAY_MS;

/** The sample after its snapshots have expired. `WAITING` is running, and `HOLD` is not released. */
async function world() {
  const files = sampleArchive();
  for (const key of files.keys()) if (key.startsWith('snapshots/')) files.delete(key);
  const archive = memoryArchive(files);
  const executions = [];
  const temporal = {
    workflow: {
      list: ({ query }) =>
        executions.filter(({ id, status }) =>
          query.includes('Running')
            ? status.name === 'RUNNING'
            : !query.includes('=') || query.includes(id),
        ),
      getHandle: () => ({ describe: async () => execution('another', 'COMPLETED') }),
    },
  };
  const execution = (id, name, more = {}) => ({
    id,
    status: { name },
    typedSearchAttributes: { get: () => id },
    ...more,
  });
  /** Has Temporal list it. */
  async function inTemporal(id, state, request?) {
    request ??= await archive.read(requestDoc(id));
    const memo = { [REQUEST_MEMO]: request };
    executions.push(execution(id, state, { memo, workflowId: workflowIdOf(request) }));
  }
  await inTemporal(WAITING, 'RUNNING');
  const context = { archive, temporal, config: Config.parse({}) };
  return {
    files,
    archive,
    temporal,
    executions,
    inTemporal,
    running: (workflowId) => executions.push(execution(undefined, 'RUNNING', { workflowId })),
    keysOf: (id) => [...files.keys()].filter((key) => key.includes(id)),
    prune: (more = {}) =>
      pruneArchive(context, { cutoff: LATER, isGone: async () => true, ...more }),
    summaries: async () => (await new StoredSummaries(archive).read('2026-12-25')).summaries,
  };
}

test('it removes what is old, and nothing of a running teardown or an unreleased hold', async () => {
  const { files, prune, summaries, archive } = await world();
  const stays = new RegExp(`${WAITING}|${HOLD}|${SWEEP}|^keys/|^claims/`);
  const bystanders = new Map([...files].filter(([key]) => stays.test(key)));
  const before = await Promise.all(
    [FORCED, CANCELLED, EXPIRED].map((id) => summarise(archive, id)),
  );

  expect(await prune()).toEqual({ runs: 4, plans: 3, sweeps: 0 });

  expect(new Map([...files].filter(([key]) => !key.startsWith('summaries/')))).toEqual(bystanders);
  expect(await summaries()).toEqual(new Map(before.map(({ summary }) => [summary.id, summary])));
  expect(await prune()).toEqual({ runs: 0, plans: 0, sweeps: 0 });
});

test("a run's age counts from its end", async () => {
  const { archive, keysOf, prune } = await world();
  const result = await archive.read(resultDoc(FORCED));
  result.status.endedAt = new Date(LATER + 1).toISOString();
  await archive.write(resultDoc(FORCED), result);
  const before = keysOf(FORCED);

  expect(await prune({ cutoff: RECORDED_AT })).toEqual({ runs: 0, plans: 0, sweeps: 0 });
  await prune();

  expect([keysOf(FORCED), keysOf(CANCELLED)]).toEqual([before, []]);
});

const edit = ({ files }, key, change) =>
  files.set(key, Buffer.from(change(String(files.get(key)))));

test.each([
  ['it has a snapshot', FORCED, (w) => w.files.set(`snapshots/${FORCED}.json`, Buffer.from('{}'))],
  ['it is being restored', FORCED, (w) => w.inTemporal(RESTORE, 'RUNNING')],
  ['Temporal still lists it', FORCED, (w) => w.inTemporal(FORCED, 'COMPLETED')],
  ['its notice is being tried', FORCED, (w) => w.running(`notify/teardown.ended/${FORCED}/chat`)],
  ['its sweep is running', EXPIRED, (w) => w.running(`sweep/${SWEEP}`)],
  ['it left a controller scaled up', FORCED, (w) => w.archive.write(startingDoc(FORCED), true)],
  [
    'a newer release wrote its receipt',
    FORCED,
    (w) =>
      edit(w, `runs/${FORCED}/receipt.json`, (text) => text.replace('"version":1', '"version":2')),
  ],
  [
    'a running teardown was started from it',
    FORCED_PLAN,
    async (w) => {
      const id = makeId('teardown', LATER + 1, '0123abcd');
      await w.inTemporal(id, 'RUNNING', { ...(await w.archive.read(requestDoc(FORCED))), id });
    },
  ],
])('an old record stays if %s', async (_, id, arrange) => {
  const w = await world();
  await arrange(w);
  const before = w.keysOf(id);

  await w.prune();

  expect(before.length).toBeGreaterThan(2);
  expect([w.keysOf(id), w.keysOf(CANCELLED)]).toEqual([before, []]);
});

test("a running teardown stays although Temporal's index lacks it", async () => {
  const { executions, temporal, keysOf, prune } = await world();
  const [waiting] = executions.splice(0);
  temporal.workflow.getHandle = () => ({ describe: async () => waiting });
  const before = keysOf(WAITING);

  await prune();

  expect([keysOf(WAITING), keysOf(CANCELLED)]).toEqual([before, []]);
});

test('a teardown that was terminated goes, and is still counted, as failed', async () => {
  const { executions, keysOf, prune, summaries } = await world();
  executions.length = 0;

  await prune();

  expect(keysOf(WAITING)).toEqual([]);
  expect((await summaries()).get(WAITING).state).toBe('failed');
});

test('nothing goes while Temporal does not answer', async () => {
  const { files, temporal, prune } = await world();
  const before = new Map(files);
  temporal.workflow.list = () => {
    throw new Error('Temporal is unavailable');
  };

  await expect(prune()).rejects.toThrow('unavailable');

  expect(files).toEqual(before);
});

test('an adoption and a denial are remembered for as long as their namespace exists', async () => {
  const { archive, keysOf, prune } = await world();
  await archive.write(adoptionDoc('adopted-uid.1'), await archive.read(requestDoc(FORCED)));
  await archive.write(declinedDoc(`denied-uid.${CANCELLED}`), { how: 'denied', at: '2026-12-25' });
  const left = () => ['adopted-uid', FORCED, 'denied-uid', CANCELLED].filter((it) => keysOf(it)[0]);

  await prune({ isGone: async () => false });
  expect(left()).toEqual(['adopted-uid', FORCED, 'denied-uid', CANCELLED]);
  await prune({ isGone: async (_, uid) => uid === 'adopted-uid' });
  expect(left()).toEqual(['denied-uid', CANCELLED]);
  await prune();
  expect(left()).toEqual([]);
});

test("an environment's denials go with the last run that they were made in", async () => {
  const { archive, keysOf, prune } = await world();
  const denied = (runId) => ({
    runId,
    kind: 'force-finalizer',
    cause: 'c',
    by: 'oncall',
    at: '2026-12-25',
    reason: 'no',
  });
  await archive.write(doc('denials', 'denials/old'), [denied(CANCELLED)]);
  await archive.write(doc('denials', 'denials/mixed'), [denied(CANCELLED), denied(WAITING)]);

  await prune();

  expect(keysOf('denials/')).toEqual(['denials/mixed.json']);
});

test('a sweep goes once a later one has completed, and a dry run does not count', async () => {
  const { archive, keysOf, prune } = await world();
  const add = async (days, more) => {
    const id = makeId('sweep', RECORDED_AT + days * DAY_MS, '0123abcd');
    await archive.write(sweepDoc(id), { ...(await archive.read(sweepDoc(SWEEP))), id, ...more });
    return id;
  };
  const left = (...ids) => ids.filter((id) => keysOf(id)[0]);

  const [failed, dry] = [await add(1, { state: 'failed' }), await add(2, { dryRun: true })];
  await prune();
  expect(left(SWEEP, failed, dry)).toEqual([SWEEP, failed]);

  const completed = await add(3, {});
  await prune();
  expect(left(SWEEP, failed, completed)).toEqual([completed]);
});

test('a sweep stays while another runs its reviewed list', async () => {
  const { archive, keysOf, prune, running } = await world();
  const add = async (days, more) => {
    const id = makeId('sweep', RECORDED_AT + days * DAY_MS, '0123abcd');
    await archive.write(sweepDoc(id), { ...(await archive.read(sweepDoc(SWEEP))), id, ...more });
    return id;
  };
  const reviewed = await add(1, { dryRun: true });
  running(`sweep/${await add(11, { state: 'running', sweepId: reviewed })}`);

  await prune();

  expect(keysOf(reviewed)).toHaveLength(1);
});

describe('after its release, a hold', () => {
  /** The cluster refuses everything, and the release has run out of time. */
  async function release({ archive }) {
    const clusters = { connect: () => Promise.reject(new KubeError(403, 'Forbidden')) };
    const config = Config.parse({ clusters: { preview: { inCluster: true } } });
    const request = await archive.read(requestDoc(HOLD));
    const status = { state: 'cancelled', endedAt: '2020-01-01T00:00:00Z' };
    return releaseHold({ archive, clusters, config }, { request, status });
  }
  const journalOf = ({ keysOf }) => keysOf(`${HOLD}/journal`).sort();

  test('stays if it could not put a finalizer back', async () => {
    const w = await world();
    // The sample's last entry records its release.
    w.files.delete(journalOf(w).at(-1));

    expect((await release(w)).state).toBe('incomplete');
    await w.prune();

    expect(journalOf(w)).not.toEqual([]);
  });

  test('goes if it never lifted one', async () => {
    const w = await world();
    for (const key of journalOf(w)) w.files.delete(key);

    expect((await release(w)).message).toContain('Nothing was changed.');
    await w.prune();

    expect(w.keysOf(HOLD)).toEqual([]);
  });
});

test('a warning stays until the expiry that it announced has passed', async () => {
  const { archive, temporal, keysOf } = await world();
  const context = { archive, temporal, config: { janitor: { warnBefore: '7d' } } };
  const prune = (days) => pruneArchive(context, { cutoff: RECORDED_AT + days * DAY_MS });

  await prune(6);
  expect(keysOf('warned/')).toHaveLength(1);
  await prune(8);
  expect(keysOf('warned/')).toEqual([]);
});

test("a pull request's comment is remembered until its last teardown goes", async () => {
  const { archive, keysOf, prune } = await world();
  const [shared, own] = [1, 2].map((n) => `https://git.example.com/acme/shop/pull/${n}`);
  const status = (teardownId) => ({
    teardownId,
    name: 'web',
    cluster: 'preview',
    state: 'completed',
  });
  await archive.write(teardownPullRequestsDoc(FORCED), { urls: [shared, own] });
  for (const url of [shared, own]) {
    await archive.write(commentDoc(url), { nonce: 'a', id: 1 });
    await archive.write(statusDoc(url, 'forced'), status(FORCED));
  }
  await archive.write(statusDoc(shared, 'waiting'), status(WAITING));

  await prune();

  expect(keysOf('pull-requests/')).toEqual([
    commentDoc(shared).key,
    statusDoc(shared, 'waiting').key,
  ]);
});

test('a worker may die at any write, and the next one ends with the same archive', async () => {
  const outcome = async ({ files, summaries }) => ({
    keys: [...files.keys()].filter((key) => !key.startsWith('summaries/')),
    summaries: await summaries(),
  });
  const undisturbed = await world();
  await undisturbed.prune();
  let allowed = 0;

  for (let died = true; died; allowed++) {
    const w = await world();
    const { store } = w.archive;
    const real = { ...store };
    let left = allowed;
    for (const write of ['put', 'delete', 'deleteFolder'])
      store[write] = (...args) =>
        left-- > 0 ? real[write](...args) : Promise.reject(new Error('It died.'));
    died = await w.prune().then(
      () => false,
      () => true,
    );
    // Lets its other removals fail too, before the store works again.
    await new Promise(setImmediate);
    Object.assign(store, real);
    await w.prune();

    expect([allowed, await outcome(w)]).toEqual([allowed, await outcome(undisturbed)]);
  }
  expect(allowed).toBeGreaterThan(30);
});

test('the setting is off by default, and at least a day', () => {
  expect(Config.parse({}).archiveRetention).toBeUndefined();
  expect(Config.parse({ archiveRetention: '24h' }).archiveRetention).toBe('24h');
  expect(() => Config.parse({ archiveRetention: '90m' })).toThrow('must be at least 1d');
});
