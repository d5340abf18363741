// What a teardown waits for after a step. poll-interval.ts turns that into a time.
import { controllerFinalizers } from '../controllers/finalizers.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import type { ActResult } from './ledger.ts';
import type { NextActions } from './next-actions.ts';
import { causeOfWait, type WaitReason } from './poll-interval.ts';
import type { Situation } from './situation.ts';

export interface Watched {
  apiVersion: string;
  plural: string;
  namespace?: string;
  name: string;
  uid: string;
  /** How many controllers' finalizers it has to lose one of; 0 to wait until it is gone. */
  finalizers: number;
}

export interface Wait {
  ms: number;
  /** Ends the wait early. Without it, the wait is a timer and holds no worker. */
  watch?: Watched[];
  /** Once all have gone, time for anything that recreates them to show itself. */
  settleMs?: number;
}

export type WaitFor = WaitReason & Omit<Wait, 'ms'>;

const MOST_WATCHED = 50;
const MOST_WATCHES = 8;
/** How long something that puts the environment back gets to show itself before the final check. */
const SETTLE_MS = { usual: 300, afterRecreation: 3000 };

/** The wait of a teardown that has just written something, or has deletions under way. */
export function waitForProgress(
  { env, plan, ledger, clock }: Situation,
  next: NextActions,
  results: ActResult[],
): WaitFor {
  const done = new Set(results.filter(({ outcome }) => outcome === 'done').map(({ id }) => id));
  const taken = next.actions.filter(({ id }) => done.has(id));
  const deleted = taken.flatMap(({ task: { work }, finalizer }) =>
    work.type === 'delete' && !finalizer ? [work.object] : [],
  );
  const nobodyWillAct = next.pendingFinalizers.some(
    ({ object, diagnosis }) => diagnosis.status === 'missing' && deleted.includes(object),
  );
  if (deleted.length < taken.length || nobodyWillAct) return { cause: 'nothing' };

  const awaited = [...deleted, ...next.watch];
  const recreation = ledger.deletions.anyCameBack || ledger.applied('edit').length > 0;
  const isLast = awaited.length >= plan.tasks.length && !env.spec.deleteCluster;
  return {
    cause: causeOfWait({
      anyWriteFailed: results.length > done.size,
      onlyNamespaces: awaited.length > 0 && awaited.every(({ type }) => type === 'Namespace'),
      justDeleted: deleted.length > 0,
      finalizerTimeoutMs: env.finalizerTimeoutMs,
    }),
    stalledMs: clock - ledger.lastProgressAt,
    deadlineMs: next.wakeInMs,
    watch: toWatch(awaited),
    settleMs: isLast ? SETTLE_MS[recreation ? 'afterRecreation' : 'usual'] : undefined,
  };
}

/** A sample is enough: the last to be deleted are the last to go. */
export function toWatch(objects: KubeObject[]): Watched[] {
  const collections = Map.groupBy(
    objects.slice(-MOST_WATCHED),
    ({ type, namespace }) => `${type} ${namespace}`,
  );
  return [...collections.values()]
    .slice(0, MOST_WATCHES)
    .flat()
    .map((object) => {
      const { apiVersion, plural, namespace, name, uid } = object;
      const finalizers = controllerFinalizers(object).length > 0 ? object.finalizers.length : 0;
      return { apiVersion, plural, namespace, name, uid, finalizers };
    });
}
