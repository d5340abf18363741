// What an attempt sends after a crash or a lost answer. The lab covers the ordinary run.
import { runChartHook } from '../../../activities/helm/run-hook.ts';
import { findJob } from '../../../activities/hooks/job.ts';
import { KubeError, Unreachable } from '../../../activities/kubernetes/api.ts';
import { objectPath } from '../../../activities/kubernetes/paths.ts';
import { manifest } from '../../../infra/lab/manifests.ts';
import { hookObjects } from '../../../model/helm/hook-object.ts';
import { hook, job } from '../../support/helm.ts';
import { objectOf } from '../../support/planning.ts';

const status = { conditions: [{ type: 'Complete', status: 'True' }] };
const marked = (mark) => ({
  ...job('pr-1/cleanup'),
  metadata: {
    ...job('pr-1/cleanup').metadata,
    uid: 'old',
    annotations: { 'unwind/hook-attempt': mark },
  },
  status,
});

/** Returns the writes that took effect. `stored` is the Job that is there already. */
async function attempt({ stored, memo = {}, loseAnswer = false }) {
  const writes = [];
  const call = async (_, { method = 'GET', body } = {}) => {
    if (method === 'POST' && stored) throw new KubeError(409, 'already exists');
    if (method !== 'POST' && !stored) throw new KubeError(404, 'not found');
    if (method === 'GET') return stored;
    writes.push(method);
    stored =
      method === 'POST'
        ? { ...body, metadata: { ...body.metadata, uid: 'new' }, status }
        : undefined;
    if (loseAnswer) throw new Unreachable('The answer was lost.');
    return stored;
  };
  const chartHook = { ...hook(job()), weight: 0, deletePolicies: [], manifest: job() };
  const [object] = hookObjects([chartHook], 'pre-delete', 'pr-1');
  const { signal } = new AbortController();
  await runChartHook(
    { type: 'helm', object, namesake: stored && { object: objectOf(stored) } },
    {
      seen: { api: { call }, env: { inventory: { kinds: [objectOf(job('pr-1/a'))] } } },
      context: { signal },
      signal,
      memo,
      remember: async () => {},
    },
  );
  return writes;
}

test.each([
  [
    'waits for the Job that an interrupted attempt made',
    { stored: marked('a'), memo: { attempt: 'a' } },
    [],
  ],
  [
    "replaces an earlier teardown's Job",
    { stored: marked('b'), memo: { attempt: 'a' } },
    ['DELETE', 'POST'],
  ],
  [
    'does not repeat a Job that succeeded and was deleted',
    { memo: { attempt: 'a', succeeded: 'true' } },
    [],
  ],
  ['creates the Job once when the answer is lost', { loseAnswer: true }, ['POST']],
])('an attempt %s', async (_, situation, writes) => {
  expect(await attempt(situation)).toEqual(writes);
});

test.each([
  ['Job', job('pr-1/cleanup')],
  ['Pod', manifest('v1', 'Pod', 'pr-1/cleanup')],
])('a cancellation leaves what is needed to stop a %s, also after a crash', async (_, plain) => {
  const annotations = { 'unwind/hook-attempt': 'a' };
  const running = { ...plain, metadata: { ...plain.metadata, uid: 'running', annotations } };
  const path = objectPath(objectOf(running));
  const api = {
    call: async (asked, { method } = {}) => {
      if (method !== 'POST' && asked !== path) throw new KubeError(404, 'not found');
      return running;
    },
  };
  const chartHook = { ...hook(plain), weight: 0, deletePolicies: [], manifest: plain };
  const [object] = hookObjects([chartHook], 'pre-delete', 'pr-1');
  for (const namesake of [undefined, { object: objectOf(running) }]) {
    const memo = { attempt: 'a' };
    const cancel = new AbortController();
    const { signal } = cancel;
    const seen = { api, env: { inventory: { kinds: [objectOf(running)] } } };
    const remember = async (more) => Object.assign(memo, more).job && cancel.abort();
    await expect(
      runChartHook({ object, namesake }, { seen, context: { signal }, signal, memo, remember }),
    ).rejects.toThrow();
    expect(await findJob(api, memo)).toMatchObject({ kind: plain.kind, uid: 'running' });
  }
});
