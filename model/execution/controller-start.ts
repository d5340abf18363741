// Starting a controller that is scaled to zero, so that nobody has to force its finalizer.
import type { ApprovalTarget, Diagnosis } from '../approval.ts';
import { controllerFinalizers } from '../controllers/finalizers.ts';
import { isStartedByUnwind, STARTED_AT, stoppedController } from '../controllers/stopped.ts';
import { conditionsOf, type KubeObject } from '../kubernetes/object.ts';
import { ailmentOf } from '../kubernetes/workloads.ts';
import type { Task } from '../planning/task.ts';
import { describe, identify } from '../resource.ts';
import { shorten } from '../text.ts';
import type { Asked } from './approvals.ts';
import type { Act, Ledger } from './ledger.ts';
import { retryOf } from './retry-policy.ts';
import type { Situation } from './situation.ts';

const START_CHANGE = 'Scale it from zero to one replica.';

/** Time for a pod to start and win its leader election, however short `finalizerTimeout` is. */
const LEAST_CHANCE_MS = 20_000;

export interface ControllerStart {
  workload: KubeObject;
  /** It is not in the plan, since nothing else waits for it. */
  task: Task;
  asked?: Asked;
  /** `settled`: it was denied, has been done, or cannot be done. A teardown starts a workload once. */
  stage: 'undecided' | 'approved' | 'settled';
  /** How much longer a controller that any teardown has started is left to work undisturbed. */
  remainingMs: number;
  /** Why starting it has not helped. */
  problem?: string;
}

interface Held {
  object: KubeObject;
  finalizer: string;
  diagnosis: Diagnosis;
}

export function controllerStartFor(held: Held, situation: Situation): ControllerStart | undefined {
  const { env, ledger, approvals, stoppedByHolds } = situation;
  const workload = stoppedController(env, held.object, held.finalizer);
  if (!workload || stoppedByHolds?.has(workload.uid)) return undefined;
  const started = isStartedByUnwind(workload);
  if (!started && held.diagnosis.status !== 'unhealthy') return undefined;

  const task = startTask(workload);
  const asked = approvals.covering('start-controller', startTarget(workload));
  const history = ledger.acts.get(task.id);
  const done = !!history?.successes || ledger.undone.has(task.id);
  const { hopeless, note } = retryOf(done ? undefined : history, task, situation);
  const state = asked?.status.state ?? 'pending';
  const due = state === 'approved' && !done && !hopeless;
  const remainingMs = started ? remainingChanceMs(workload, situation) : 0;
  const problem = () => {
    if (hopeless) return `${describe(workload)} could not be started: ${note}`;
    if (started && ailmentOf(workload)) return whyNotReady(workload, situation);
    if (started) return remainingMs > 0 ? undefined : whyNotFinished(workload, held);
    return done ? `${describe(workload)} was started, and is scaled to zero again.` : undefined;
  };
  return {
    workload,
    task,
    asked,
    stage: state === 'pending' ? 'undecided' : due ? 'approved' : 'settled',
    remainingMs,
    problem: problem(),
  };
}

function startTask(workload: KubeObject): Task {
  return {
    id: `start:${workload.uid}`,
    phase: 'unblock',
    action: 'edit',
    target: workload,
    reason: START_CHANGE,
    after: [],
    work: { type: 'start', object: workload },
  };
}

export function startTarget(workload: KubeObject): ApprovalTarget {
  return { ...identify(workload), change: START_CHANGE };
}

function remainingChanceMs(workload: KubeObject, { env, ledger, clock }: Situation): number {
  const startedAt = Date.parse(workload.annotations[STARTED_AT] ?? '');
  const { now } = env.inventory;
  // Workers' clocks agree only to a second or two. A stamp from further ahead is forged.
  if (!(startedAt <= now + 2000)) return 0;
  const chanceMs = Math.max(env.finalizerTimeoutMs, LEAST_CHANCE_MS);
  // Anyone who may edit the workload can keep renewing the stamp, so the journal sets a limit.
  const limitMs = ledger.lastProgressAt + 2 * chanceMs - clock;
  return Math.max(0, Math.min(startedAt + chanceMs - now, limitMs));
}

function whyNotFinished(workload: KubeObject, { finalizer, diagnosis }: Held): string {
  const error = diagnosis.lastError ? `: "${shorten(diagnosis.lastError, 400)}"` : '';
  return `${describe(workload)} was started and is ready, but has not removed ${finalizer}${error}.`;
}

function whyNotReady(workload: KubeObject, { env }: Situation): string {
  const failure = conditionsOf(workload).find(
    ({ type, status }) => type === 'ReplicaFailure' && status === 'True',
  );
  const cause = failure?.message ?? env.inventory.warnings.get(workload.uid)?.message;
  return `${describe(workload)} was started, but ${ailmentOf(workload)}${cause ? `: "${shorten(cause, 400)}"` : ''}.`;
}

/** The teardown's starts that have not been taken back yet. */
export function openStarts(ledger: Ledger): Act[] {
  return ledger
    .applied('edit')
    .map(({ act }) => act)
    .filter(({ id, undo }) => undo?.type === 'scale-back' && !ledger.undone.has(id));
}

/** Those whose controller has nothing of the environment left to finalize. */
export function finishedStarts({ env, plan, ledger }: Situation): Act[] {
  const serves = ({ target }: Act, object: KubeObject) =>
    controllerFinalizers(object).some((finalizer) =>
      env.controllers.identify(object, finalizer).workloads.some(({ uid }) => uid === target.uid),
    );
  return openStarts(ledger).filter((act) => !plan.toDelete.some((object) => serves(act, object)));
}
