import type { Diagnosis } from '../approval.ts';
import { diagnose } from '../controllers/diagnose.ts';
import { controllerFinalizers } from '../controllers/finalizers.ts';
import { awaitsEarlierFinalizer } from '../gitops/argo-deletion.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import type { Task } from '../planning/task.ts';
import type { Asked } from './approvals.ts';
import { controllerStartFor, type ControllerStart } from './controller-start.ts';
import type { Situation } from './situation.ts';

/** One controller's finalizer on one object that must go. */
export interface PendingFinalizer {
  task: Task;
  object: KubeObject;
  finalizer: string;
  diagnosis: Diagnosis;
  asked?: Asked;
  /** The controller has had its chance. */
  overdue: boolean;
  /** How much of that chance is left; undefined while it has not begun. */
  remainingMs?: number;
  /** Present if its controller is scaled to zero, or runs only because a teardown started it. */
  start?: ControllerStart;
  /** It would be overdue, but its controller is about to be started or has just been. */
  awaitsStart?: boolean;
}

/** An absence that is inferred, not catalogued, gets a moment to be proven wrong. */
const INFERRED_GRACE_MS = 2000;

export function pendingFinalizersOf(task: Task, situation: Situation): PendingFinalizer[] {
  return timedFinalizersOf(task, situation).map((pending) => {
    const start = pending.object.deletedAt ? controllerStartFor(pending, situation) : undefined;
    if (!start) return pending;
    // While it is not overdue, nothing is forced and nothing is done in the controller's place.
    return pending.overdue && (start.stage === 'approved' || start.remainingMs > 0)
      ? { ...pending, start, awaitsStart: true, overdue: false, remainingMs: start.remainingMs }
      : { ...pending, start };
  });
}

function timedFinalizersOf(task: Task, situation: Situation): PendingFinalizer[] {
  if (task.work.type !== 'delete') return [];
  const { object } = task.work;
  const { env, ledger, approvals, clock } = situation;

  return controllerFinalizers(object).map((finalizer) => {
    const diagnosis = diagnose(env.controllers, object, finalizer);
    const asked = approvals.covering('force-finalizer', { uid: object.uid, finalizer });
    const pending = { task, object, finalizer, diagnosis, asked };
    const missing = diagnosis.status === 'missing';
    if (!object.deletedAt || task.contents?.length) return { ...pending, overdue: false };

    // It was stuck when the question was put, and the question is still true of it.
    const stillTrue =
      asked?.question.targets.some(({ uid, waiting }) => uid === object.uid && !waiting) &&
      (asked.question.diagnosis?.status === 'missing') === missing;
    if (stillTrue || asked?.status.state === 'denied') return { ...pending, overdue: true };
    // A live controller may only be waiting for what goes before this object.
    if (!missing && task.after.length > 0) return { ...pending, overdue: false };
    const running = diagnosis.status === 'alive' || diagnosis.status === 'failing';
    if (running && awaitsEarlierFinalizer(object, finalizer)) return { ...pending, overdue: false };

    const entry = env.controllers.catalogue.entryFor(finalizer, object.kind);
    const catalogued = !!entry && !entry.namesVary;
    // Stamps are whole seconds, so a second is added to be sure of the full time.
    const allowedMs = missing
      ? catalogued
        ? 0
        : INFERRED_GRACE_MS
      : env.finalizerTimeoutMs + 1000;
    const sinceDeleted = env.inventory.now - Date.parse(object.deletedAt);
    const waitedMs = missing ? sinceDeleted : Math.min(sinceDeleted, clock - ledger.lastForcedAt);
    const remainingMs = allowedMs === 0 ? 0 : Math.max(0, allowedMs - waitedMs);
    return { ...pending, overdue: remainingMs === 0, remainingMs };
  });
}

/** One finalizer can belong to several controllers, and each of those is a cause of its own. */
export function causeOf({
  finalizer,
  diagnosis: { controller, status },
}: PendingFinalizer): string {
  const state = status === 'missing' || status === 'paused' ? `:${status}` : '';
  return `finalizer:${finalizer}:${controller}${state}`;
}
