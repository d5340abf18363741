// When to try a write again, and when to stop waiting and say why.
import { BUILT_IN_FINALIZERS } from '../controllers/finalizers.ts';
import { formatDuration } from '../duration.ts';
import { conditionsOf, listAt, type KubeObject } from '../kubernetes/object.ts';
import { claimsOf } from '../kubernetes/volumes.ts';
import type { Environment } from '../planning/environment.ts';
import type { Task } from '../planning/task.ts';
import { describe } from '../resource.ts';
import { listOf, shorten } from '../text.ts';
import type { ActHistory } from './ledger.ts';
import type { Situation } from './situation.ts';

/** A refusal is often about order, and passes once other things have gone. */
const REJECTION_MS = 15_000;
const LEAST_RELEASE_MS = 20_000;

export interface Retry {
  /** Zero when it is due. */
  inMs: number;
  /** Why the last attempt did not settle it. */
  note?: string;
  /** It is still tried at each look, but the teardown no longer waits for it. */
  hopeless: boolean;
}

export function retryOf(history: ActHistory | undefined, task: Task, situation: Situation): Retry {
  if (!history?.last) return { inMs: 0, hopeless: false };
  const { env, clock, giveUpMs } = situation;
  const { last, firstAt, lastAt, attempts } = history;
  const note = last.outcome === 'done' ? 'It was removed, and is listed again.' : last.message;
  if (last.outcome === 'final') return { inMs: Infinity, note, hopeless: true };

  const slow = task.phase === 'cluster' || task.phase === 'leftovers' || last.outcome === 'unknown';
  const timeoutMs =
    last.outcome === 'rejected'
      ? Math.min(REJECTION_MS, env.finalizerTimeoutMs)
      : slow
        ? giveUpMs
        : Math.min(giveUpMs, Math.max(LEAST_RELEASE_MS, 2 * env.finalizerTimeoutMs));
  const pauseMs = Math.min(15_000, 250 * 2 ** attempts);
  return {
    inMs: last.outcome === 'stale' && attempts < 3 ? 0 : Math.max(0, lastAt + pauseMs - clock),
    note,
    hopeless: attempts >= 3 && lastAt - firstAt > timeoutMs,
  };
}

/** What an object that only Kubernetes itself still holds is waiting for. */
export function awaitedBy(object: KubeObject): string {
  if (object.type === 'Namespace') {
    const troubles = conditionsOf(object).filter(
      ({ status, message }) => status === 'True' && message,
    );
    const quoted = troubles.map(({ message = '' }) => `"${shorten(message, 400)}"`).join('; ');
    return `Kubernetes to empty ${describe(object)}${quoted && ` (${quoted})`}`;
  }
  const awaited = object.finalizers.flatMap((finalizer) => BUILT_IN_FINALIZERS[finalizer] ?? []);
  return awaited.length > 0
    ? `${describe(object)}, which waits for ${listOf(awaited)}`
    : `${describe(object)} to stop`;
}

/** The stuck object that such an object is waiting for, if there is one. */
export function stuckDependency(
  object: KubeObject,
  stuck: KubeObject[],
  env: Environment,
): KubeObject | undefined {
  const { inventory } = env;
  if (object.type === 'Namespace') {
    // A blocker outside, such as a dead webhook, holds every namespace.
    return stuck.find(
      (other) =>
        other.namespace === object.name || (!other.namespace && other.type !== 'Namespace'),
    );
  }
  const descendants = new Set(inventory.descendantsOf(object));
  const overdue = inventory.now - Date.parse(object.deletedAt ?? '') > env.finalizerTimeoutMs;
  return stuck.find(
    (other) =>
      overdue ||
      descendants.has(other) ||
      (object.type === 'PersistentVolumeClaim' &&
        claimsOf(other).includes(`${object.namespace}/${object.name}`)),
  );
}

/** Why waiting longer for such an object would not help, if so. */
export function whyHopeless(
  task: Task,
  object: KubeObject,
  situation: Situation,
): string | undefined {
  const { env, ledger, clock, giveUpMs } = situation;
  const waitedMs = env.inventory.now - Date.parse(object.deletedAt ?? '');
  const stalledMs = clock - ledger.lastProgressAt;
  if (object.type === 'Namespace') {
    const holders = listAt<string>(object, 'spec.finalizers');
    if (
      holders.length > 0 &&
      !holders.includes('kubernetes') &&
      waitedMs > env.finalizerTimeoutMs
    ) {
      return `Its spec.finalizers still lists ${listOf(holders)}. Unwind never clears that list; its owner must.`;
    }
    const denial = conditionsOf(object).find(
      ({ status, message = '' }) => status === 'True' && /denied/.test(message),
    );
    if (denial && task.contents?.length && Math.min(waitedMs, stalledMs) > REJECTION_MS) {
      return `Kubernetes is not allowed to empty it: "${shorten(denial.message ?? '', 600)}"`;
    }
  }
  return stalledMs > giveUpMs
    ? `Nothing has moved for ${formatDuration(giveUpMs)}, waiting for ${awaitedBy(object)}.`
    : undefined;
}
