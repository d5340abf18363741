// Teardowns share a started controller through an annotation on it. Each write holds only for the
// version that was read, so exactly one of them is the last to let go, whichever worker runs it.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import {
  replicasOf,
  runsOnlyForTeardowns,
  STARTED_AT,
  STARTED_FOR,
  STARTED_REPLICAS,
  teardownsNeeding,
} from '../../model/controllers/stopped.ts';
import { Refused } from '../../model/errors.ts';
import type { ApiKind } from '../../model/kubernetes/kinds.ts';
import { toObject, type KubeObject, type Manifest } from '../../model/kubernetes/object.ts';
import type { PatchOp } from '../../model/kubernetes/patch.ts';
import { managersAt } from '../../model/snapshot/provenance.ts';
import { count, listOf } from '../../model/text.ts';
import { hasStatus, KubeError, type KubeApi } from './api.ts';
import { objectPath } from './paths.ts';
import { patchObject, type Written } from './write.ts';

type Pinned = ApiKind & Pick<KubeObject, 'namespace' | 'name' | 'uid'>;

interface Current {
  workload: KubeObject;
  /** It runs because Unwind started it, and nobody has scaled it since. */
  ours: boolean;
  hasAnnotations: boolean;
}

const ATTEMPTS = 10;
/** Hundreds of teardowns can share a workload, and would only make each other's writes fail. */
const turns = new Map<string, ReturnType<typeof pLimit>>();

/** Scales it up for this teardown, or joins those that have. It may be repeated. */
export async function startController(
  api: KubeApi,
  target: Pinned,
  runId: string,
): Promise<Written> {
  const written = await update(api, target, ({ workload, ours, hasAnnotations }) => {
    const needing = teardownsNeeding(workload);
    const join = annotate(STARTED_FOR, [...needing, runId].join());
    if (ours) return { result: 'done' as const, patch: needing.includes(runId) ? [] : [join] };
    if (replicasOf(workload) !== 0)
      throw new Refused(`Someone else has scaled it to ${replicasOf(workload)}.`);
    const patch: PatchOp[] = [
      ...(hasAnnotations ? [] : [{ op: 'add' as const, path: '/metadata/annotations', value: {} }]),
      // An older list, as a rollback brings back, may name a teardown that will never let go.
      annotate(STARTED_FOR, runId),
      annotate(STARTED_AT, new Date(api.now).toISOString()),
      scaleTo(STARTED_REPLICAS),
    ];
    return { result: 'done' as const, patch };
  });
  return written ?? 'stale';
}

/** Lets go of it, and returns a sentence on how it was left. It may be repeated. */
export async function scaleBack(api: KubeApi, target: Pinned, runId: string): Promise<string> {
  const sentence = await update(api, target, ({ workload, ours }) => {
    const needing = teardownsNeeding(workload);
    const others = needing.filter((id) => id !== runId);
    if (ours && others.length > 0) {
      return {
        result: `It was left running for ${listOf(others)}. The last teardown to finish scales it back.`,
        patch: needing.includes(runId) ? [annotate(STARTED_FOR, others.join())] : [],
      };
    }
    const replicas = ours ? 0 : replicasOf(workload);
    const forget = [STARTED_FOR, STARTED_AT]
      .filter((key) => key in workload.annotations)
      .map((key): PatchOp => ({ op: 'remove', path: annotationPath(key) }));
    return {
      result:
        replicas === 0
          ? 'It was scaled back to zero.'
          : `Someone else has scaled it since, so it was left at ${count(replicas, 'replica')}.`,
      patch: [...forget, ...(ours ? [scaleTo(0)] : [])],
    };
  });
  return sentence ?? 'It has been deleted or replaced since.';
}

/** Reads, decides and writes, until a write holds. Undefined if the workload has gone. */
async function update<T>(
  api: KubeApi,
  target: Pinned,
  decide: (current: Current) => { result: T; patch: PatchOp[] },
): Promise<T | undefined> {
  const turn = turns.get(target.uid) ?? pLimit(1);
  turns.set(target.uid, turn);
  try {
    return await turn(async () => {
      for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
        const current = await read(api, target);
        if (!current) return undefined;
        const { workload } = current;
        const { result, patch } = decide(current);
        const [path, value] = ['/metadata/resourceVersion', workload.resourceVersion];
        if (patch.length === 0) return result;
        if ((await patchObject(api, workload, [{ op: 'test', path, value }, ...patch])) === 'done')
          return result;
        await sleep(Math.random() * 50 * attempt);
      }
      throw new KubeError(503, 'It keeps changing.');
    });
  } finally {
    if (turn.activeCount + turn.pendingCount === 0) turns.delete(target.uid);
  }
}

async function read(api: KubeApi, target: Pinned): Promise<Current | undefined> {
  const manifest = await api.call<Manifest>(objectPath(target)).catch((error: unknown) => {
    if (!hasStatus(error, 404)) throw error;
  });
  if (!manifest || manifest.metadata.uid !== target.uid) return undefined;
  const workload = toObject(target, manifest, true);
  return {
    workload,
    ours: runsOnlyForTeardowns(workload, managersAt(manifest, ['spec', 'replicas'])),
    hasAnnotations: !!manifest.metadata.annotations,
  };
}

const annotationPath = (key: string) => `/metadata/annotations/${key.replace('/', '~1')}`;

const annotate = (key: string, value: string): PatchOp => ({
  op: 'add',
  path: annotationPath(key),
  value,
});

const scaleTo = (value: number): PatchOp => ({ op: 'add', path: '/spec/replicas', value });
