// Runs one of a chart's hooks as Helm does: replace, create, wait, and delete by its policies.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { runsPods, type HookObject } from '../../model/helm/hook-object.ts';
import type { ChartRun } from '../../model/helm/hooks.ts';
import { HookFailure } from '../../model/hooks/hook.ts';
import type { ApiKind } from '../../model/kubernetes/kinds.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { describe } from '../../model/resource.ts';
import type { Attempt } from '../hooks/attempt.ts';
import {
  createObject,
  deleteAndWait,
  isPassing,
  waitForCompletion,
  type Created,
} from '../hooks/workload.ts';
import { hasStatus, KubeError, type KubeApi } from '../kubernetes/api.ts';
import { get } from '../kubernetes/read.ts';
import { deleteObject } from '../kubernetes/write.ts';
import { withoutSecrets } from './hook-secrets.ts';

/** Its value is journalled before the object is created, so that a later attempt knows that object. */
const ATTEMPT_ANNOTATION = 'unwind/hook-attempt';
const MOST_TRIES = 5;

export async function runChartHook(run: ChartRun, attempt: Attempt): Promise<void> {
  const { api } = attempt.seen;
  if (!api) throw new HookFailure('It needs the cluster, which is gone.');
  const { object, namesake } = run;
  const own = namesake?.staysInPlace ? namesake.object : await createAndWait(api, run, attempt);
  // Once this is journalled, the object may go: its absence will not run it again.
  await attempt.remember({ succeeded: 'true', job: '', ...(own && { created: own.uid }) });
  const goes = own && run.toCleanUp && object.deletePolicies.includes('hook-succeeded');
  await deleteAll(api, [...(goes ? [own] : []), ...(run.toCleanUp ?? [])]);
}

async function createAndWait(api: KubeApi, run: ChartRun, attempt: Attempt) {
  const { object, namesake } = run;
  const { memo, signal, context } = attempt;
  const { attempt: mark } = memo;
  const earlier =
    mark && namesake?.object.annotations[ATTEMPT_ANNOTATION] === mark ? namesake.object : undefined;
  if (memo.succeeded) return earlier;
  let created: Created | undefined = earlier;
  try {
    created ??= await create(api, run, attempt);
    if (!runsPods(object)) return created;
    const { name, namespace, kind } = object;
    // With these, a teardown that is cancelled stops it.
    await attempt.remember({
      job: name,
      jobNamespace: namespace,
      jobKind: kind,
      jobUid: created.uid,
    });
    await waitForCompletion(api, created, signal);
    return created;
  } catch (error) {
    // After an interruption, the next worker waits on for it.
    if (context.signal.aborted) throw error;
    const failure = await withoutSecrets(api, object, error);
    const goes = signal.aborted || object.deletePolicies.includes('hook-failed');
    await deleteAll(api, [...(created && goes ? [created] : []), ...(run.toCleanUp ?? [])]);
    await attempt.remember({ job: '' });
    throw failure;
  }
}

async function create(api: KubeApi, { object, namesake }: ChartRun, attempt: Attempt) {
  const { name, namespace, manifest } = object;
  const kind = attempt.seen.env.inventory.kinds.find(({ type }) => type === object.type);
  if (!kind) throw new HookFailure(`The cluster does not serve the kind ${object.kind}.`);
  if (namesake && !(await remove(api, namesake.object)))
    throw new HookFailure(`The earlier ${describe(namesake.object)} has not gone.`);
  const mark = randomUUID();
  await attempt.remember({ attempt: mark });
  attempt.signal.throwIfAborted();
  const annotations = { ...manifest.metadata.annotations, [ATTEMPT_ANNOTATION]: mark };
  const body = { ...manifest, metadata: { ...manifest.metadata, annotations } };
  const send = (tries: number): Promise<Created> =>
    createObject(api, { ...kind, namespace }, body).catch(async (error: unknown) => {
      if (isPassing(error) && tries < MOST_TRIES) {
        await sleep(250 * 2 ** tries, undefined, { signal: attempt.signal });
        return send(tries + 1);
      }
      // An earlier try may have been stored, although its answer was lost.
      const there = hasStatus(error, 409) && (await get(api, { ...kind, namespace, name }));
      if (there && there.annotations[ATTEMPT_ANNOTATION] === mark) return there;
      throw explain(error, object, kind);
    });
  return send(1);
}

/** It is deleted only as it was judged, so a keep setting that was added meanwhile is honoured. */
async function remove(api: KubeApi, earlier: KubeObject): Promise<boolean> {
  const isGoing = earlier.deletedAt ?? (await deleteObject(api, earlier)) === 'done';
  return isGoing ? deleteAndWait(api, earlier) : !(await get(api, earlier));
}

function explain(error: unknown, { type }: HookObject, { plural }: ApiKind): unknown {
  if (!(error instanceof KubeError)) return error;
  if (hasStatus(error, 403) && error.message.includes('cannot create resource'))
    return new HookFailure(
      `Unwind may not create ${plural}; in the chart, set rbac.helmHooks. ${error.message}`,
    );
  // A validation error quotes the values that it dislikes.
  const cause = type === 'Secret' ? `The API server answered ${error.status}.` : error.message;
  return new HookFailure(`It could not be created. ${cause}`);
}

/** Whatever this misses is deleted with the rest of the namespace. */
async function deleteAll(api: KubeApi, objects: Created[]): Promise<void> {
  for (const object of objects) await deleteAndWait(api, object).catch(() => undefined);
}
