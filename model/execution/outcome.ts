// After a move: whether the teardown is over, and if not, how long to wait and for what.
import { controllerFinalizers } from '../controllers/finalizers.ts';
import { formatDuration } from '../duration.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { describe } from '../resource.ts';
import { count, listOf, shorten } from '../text.ts';
import type { ActResult } from './ledger.ts';
import type { NextActions } from './next-actions.ts';
import { pollMs } from './poll-interval.ts';
import { awaitedBy } from './retry-policy.ts';
import { waitingMessage } from './report.ts';
import type { Situation } from './situation.ts';

export interface Aftermath {
  results: ActResult[];
  /** A line on each approval that is open. */
  pending: string[];
  gone?: 'confirmed' | 'assumed';
}

type Watched = Pick<KubeObject, 'apiVersion' | 'plural' | 'namespace' | 'name' | 'uid'> & {
  finalizers: number;
};

export interface Verdict {
  message: string;
  ending?: 'completed' | 'incomplete';
  state?: 'running' | 'awaiting-approval';
  wait?: { ms: number; watch?: Watched[]; settleMs?: number };
}

const MOST_WATCHED = 50;
const MOST_WATCHES = 8;
/** The namespace controller takes five seconds to begin, so an earlier look would show nothing. */
const NAMESPACE_POLL_MS = 10_000;
/** How long something that puts the environment back gets to show itself before the final check. */
const SETTLE_MS = { usual: 300, afterRecreation: 3000 };

export function verdict(
  situation: Situation,
  next: NextActions,
  { results, pending, gone }: Aftermath,
): Verdict {
  const { plan, ledger, clock, giveUpMs } = situation;
  const stalledMs = clock - ledger.lastProgressAt;
  const waiting = waitingMessage(next);
  if (waiting ?? results.some(({ outcome }) => outcome === 'done')) {
    return {
      state: 'running',
      message: waiting ?? 'Working',
      wait: waitAfter(situation, next, results),
    };
  }
  if (pending.length > 0) {
    const message = `Waiting for a person to decide about ${listOf(pending)}`;
    return { state: 'awaiting-approval', message, wait: { ms: pollMs(stalledMs) } };
  }
  const [straggler] = plan.toDelete;
  if (plan.tasks.length === 0 && straggler) {
    const awaited = awaitedBy(straggler);
    if (stalledMs > giveUpMs)
      return {
        ending: 'incomplete',
        message: `Nothing has moved for ${formatDuration(giveUpMs)}, waiting for ${awaited}.`,
      };
    return {
      state: 'running',
      message: `Waiting for ${awaited}`,
      wait: { ms: pollMs(stalledMs, 2000, 30_000), watch: toWatch(plan.toDelete) },
    };
  }
  return endOf(situation, next, gone);
}

function endOf(
  { env, plan, ledger }: Situation,
  { standings }: NextActions,
  gone: Aftermath['gone'],
): Verdict {
  const [recreated] = env.recreated;
  const [task, standing] =
    [...standings].find(([, { state }]) => state === 'blocked') ?? [...standings][0] ?? [];
  if (task) {
    const left = count(plan.tasks.length, 'step is', 'steps are');
    return {
      ending: 'incomplete',
      message: `${left} left. ${describe(task.target)}: ${shorten(standing?.note ?? '', 900)}`,
    };
  }
  if (recreated)
    return {
      ending: 'incomplete',
      message: `${describe(recreated)} is there. ${recreated.reason}`,
    };

  const removed = `Removed ${count(ledger.gone.size, 'resource')}${plan.kept.length > 0 ? `, kept ${plan.kept.length}` : ''}.`;
  const proof = {
    live:
      env.spec.mode === 'drain'
        ? 'A fresh listing found nothing that still needs a controller.'
        : 'A fresh listing found nothing left.',
    confirmed:
      'The provider confirms that the cluster is gone, and a fresh listing found nothing left.',
    assumed:
      'The cluster is assumed to be gone, and a fresh listing found nothing left outside it.',
  }[gone ?? 'live'];
  return { ending: 'completed', message: `${removed} ${proof}` };
}

function waitAfter(
  { env, plan, ledger, clock }: Situation,
  next: NextActions,
  results: ActResult[],
): Verdict['wait'] {
  const done = new Set(results.filter(({ outcome }) => outcome === 'done').map(({ id }) => id));
  const taken = next.actions.filter(({ id }) => done.has(id));
  const deleted = taken.flatMap(({ task: { work }, finalizer }) =>
    work.type === 'delete' && !finalizer ? [work.object] : [],
  );
  const nobodyWillAct = next.pendingFinalizers.some(
    ({ object, diagnosis }) => diagnosis.status === 'missing' && deleted.includes(object),
  );
  if (deleted.length < taken.length || nobodyWillAct) return { ms: 0 };

  const awaited = [...deleted, ...next.watch];
  const onlyNamespaces = awaited.length > 0 && awaited.every(({ type }) => type === 'Namespace');
  const stalledMs = clock - ledger.lastProgressAt;
  const retryMs = results.length > done.size ? 500 : Infinity;
  const ms = Math.min(
    next.wakeInMs,
    retryMs,
    pollMs(stalledMs, onlyNamespaces ? NAMESPACE_POLL_MS : 2000, 30_000),
  );
  const recreation = ledger.deletions.anyCameBack || ledger.applied('edit').length > 0;
  const isLast = awaited.length >= plan.tasks.length && !env.spec.deleteCluster;
  const settleMs = isLast ? SETTLE_MS[recreation ? 'afterRecreation' : 'usual'] : undefined;
  return { ms, watch: toWatch(awaited), settleMs };
}

/** A sample is enough: the last to be deleted are the last to go. */
function toWatch(objects: KubeObject[]): Watched[] {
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
