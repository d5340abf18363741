// Which named step comes next. It is predicted from the plan, because asking would cost a listing.
// A wrong prediction is safe: every step lists again, and makes only the writes that are its own.
import { hasControllerFinalizer } from '../controllers/finalizers.ts';
import { formatDuration } from '../duration.ts';
import { isFinished } from '../hooks/hook.ts';
import type { Task } from '../planning/task.ts';
import { Approvals } from './approvals.ts';
import type { ActResult } from './ledger.ts';
import { nextActions, type Action, type NextActions } from './next-actions.ts';
import type { StepOutcome } from './outcome.ts';
import type { Situation } from './situation.ts';
import { stepOf, type NextStep, type NextSteps, type StepName } from './step-names.ts';
import { nameOrCount, summariseActions } from './step-summary.ts';

const VERIFY_GONE: NextStep = {
  name: 'verifyGone',
  summary: 'List everything again, and check that nothing is left',
};

/** Longer than any pause between retries, so that a prediction includes them. */
const LOOKAHEAD_MS = 30_000;
/** Each costs a run through the plan. Approving any other corrects the step with one listing. */
const MOST_PREDICTED_APPROVALS = 5;

/** Adds what follows the step that has just run to its outcome. */
export function followStep(
  step: StepName,
  situation: Situation,
  next: NextActions,
  results: ActResult[],
  outcome: StepOutcome,
): StepOutcome {
  const unverified = outcome.ending === 'completed' && step !== 'verifyGone';
  const ready = unverified ? VERIFY_GONE : otherReadyStep(situation, next, step);
  if (ready)
    return {
      state: 'running',
      message: `Next: ${ready.summary}`,
      waitFor: { cause: 'nothing' },
      next: ready,
    };
  if (outcome.ending) return outcome;
  const watching = !!outcome.waitFor?.watch?.length;
  return { ...outcome, ...predictSteps(situation, next, results, watching) };
}

/** The step for the writes that are ready, or else one that checks on what is awaited. */
export function stepFor(situation: Situation, written = new Set<string>()): NextStep {
  if (situation.plan.tasks.length === 0) return VERIFY_GONE;
  const next = nextActions(situation);
  return longestWaiting(situation, next.actions) ?? checkOn(situation, next, written);
}

/** The same, from a listing that was made before a hook ran. */
export function stepAfterHooks(situation: Situation): NextStep {
  const { plan, ledger, clock } = situation;
  const tasks = plan.tasks.filter(({ target }) => !isFinished(ledger.hooks.get(target.uid)));
  return stepFor({ ...withTasks(situation, tasks), clock: clock + LOOKAHEAD_MS });
}

/** The step to run at once, if this listing shows work that the step which made it may not do. */
function otherReadyStep(
  situation: Situation,
  next: NextActions,
  current: StepName,
): NextStep | undefined {
  const { ledger } = situation;
  // A blocked write is worth one more try after each change. Beyond that it waits for the next poll.
  const worthTrying = ({ id, task }: Action) =>
    next.statuses.get(task)?.state !== 'blocked' ||
    (ledger.acts.get(id)?.lastAt ?? 0) < ledger.lastProgressAt;
  const others = next.actions.filter((action) => stepOf(action) !== current && worthTrying(action));
  return longestWaiting(situation, others);
}

/** `watching`: the wait before the next step ends when the objects that are being deleted have gone. */
function predictSteps(
  situation: Situation,
  next: NextActions,
  results: ActResult[],
  watching: boolean,
): NextSteps {
  const done = new Set(results.filter(({ outcome }) => outcome === 'done').map(({ id }) => id));
  const written = next.actions.filter(({ id }) => done.has(id));
  const writtenIds = new Set(written.map(({ task }) => task.id));
  const soon = afterWrites(situation, written);
  const unchanged = stepFor(soon, writtenIds);
  const ifApproved = stepsIfApproved(soon);
  if (!watching) return { next: unchanged, ifApproved };

  const watched = new Set([
    ...next.watch.map(({ uid }) => uid),
    ...written.map(({ task }) => task.target.uid),
  ]);
  const released = stepFor(afterControllers(soon, watched));
  // Waiting for the last namespaces to go is already the final check.
  const verifying = released === VERIFY_GONE && soon.plan.tasks.every(isNamespaceDeletion);
  return { next: released, ifStillThere: verifying ? released : unchanged, ifApproved };
}

function isNamespaceDeletion(task: Task): boolean {
  return stepOf({ task }) === 'deleteNamespaces';
}

/** Writes that were never tried come first, then the oldest retry, so that no step starves another. */
function longestWaiting({ ledger }: Situation, actions: Action[]): NextStep | undefined {
  const triedAt = ({ id }: Action) => ledger.acts.get(id)?.lastAt ?? 0;
  const [first] = actions.toSorted((a, b) => triedAt(a) - triedAt(b));
  if (!first) return undefined;
  const name = stepOf(first);
  const together = name === 'runHook' ? [first] : actions.filter((it) => stepOf(it) === name);
  const summary = summariseActions(together);
  const { work, target } = first.task;
  if (work.type !== 'hook' || first.approvalId)
    return { name, summary: triedAt(first) > 0 ? `${summary} (retry)` : summary };
  const attempt = (ledger.hooks.get(target.uid)?.attempts ?? 0) + 1;
  const limit = `timeout ${formatDuration(work.hook.timeoutMs)}`;
  return {
    name,
    summary: attempt > 1 ? `${summary} (retry)` : summary,
    announcement: `Running ${nameOrCount([target])} (${attempt > 1 ? `attempt ${attempt}, ` : ''}${limit})`,
  };
}

/** A deletion under way is checked on by its own step. One that has not begun must not seem to have. */
function checkOn({ plan }: Situation, next: NextActions, written: Set<string>): NextStep {
  const inState = (state: string) =>
    plan.tasks.filter((task) => next.statuses.get(task)?.state === state);
  const [running, unapproved] = [inState('running'), inState('awaiting-approval')];
  const justWritten = plan.tasks.filter(({ id }) => written.has(id));
  const tasks = [justWritten, running, unapproved].find(({ length }) => length > 0) ?? [];
  const begun = tasks.find(({ work }) => work.type === 'delete' && work.object.deletedAt);
  if (tasks.length === 0) return VERIFY_GONE;
  const subject = nameOrCount(tasks.map(({ target }) => target));
  return {
    name: begun ? stepOf({ task: begun }) : 'verifyGone',
    summary: `Check on ${subject}${tasks === unapproved ? ' (needs approval)' : ''}`,
  };
}

function stepsIfApproved(situation: Situation): NextSteps['ifApproved'] {
  const { all } = situation.approvals;
  const pending = all.filter(({ status }) => status.state === 'pending');
  if (pending.length === 0) return undefined;
  const entries = pending.slice(0, MOST_PREDICTED_APPROVALS).map(({ question, status }) => {
    const approved = { question, status: { ...status, state: 'approved' as const } };
    const approvals = new Approvals([...all, approved]);
    return [status.id, stepFor({ ...situation, approvals })] as const;
  });
  return Object.fromEntries(entries);
}

/** What a listing would show just after these writes, before any controller has acted. */
function afterWrites(situation: Situation, written: Action[]): Situation {
  const byTask = Map.groupBy(written, ({ task }) => task);
  const deletedAt = new Date(situation.env.inventory.now).toISOString();
  const tasks = situation.plan.tasks.flatMap((task): Task[] => {
    const { work } = task;
    const actions = byTask.get(task);
    if (!actions) return [task];
    if (work.type !== 'delete') return [];
    const finalizers = work.object.finalizers.filter(
      (name) => !actions.some(({ finalizer }) => finalizer === name),
    );
    const object = { ...work.object, finalizers, deletedAt: work.object.deletedAt ?? deletedAt };
    const lingers = finalizers.length > 0 || ['Namespace', 'Pod'].includes(object.type);
    return lingers ? [{ ...task, work: { ...work, object } }] : [];
  });
  return { ...withTasks(situation, tasks), clock: situation.clock + LOOKAHEAD_MS };
}

/** The same, once the watched objects have gone and their controllers have cleaned up after them. */
function afterControllers(situation: Situation, watched: Set<string>): Situation {
  const { tasks } = situation.plan;
  const finalized = new Set(
    tasks.filter(({ target }) => watched.has(target.uid)).map(({ id }) => id),
  );
  const goesByItself = ({ id, work, notBefore }: Task) => {
    if (finalized.has(id) || notBefore) return true;
    if (work.type === 'hook') return false;
    if (work.type === 'cloud')
      return work.ownerTasks.length > 0 && work.ownerTasks.every((owner) => finalized.has(owner));
    // A provisioner deletes its volume once the claim has gone.
    return work.object.type === 'PersistentVolume' && hasControllerFinalizer(work.object);
  };
  return withTasks(
    situation,
    tasks.filter((task) => !goesByItself(task)),
  );
}

function withTasks(situation: Situation, tasks: Task[]): Situation {
  return { ...situation, plan: { ...situation.plan, tasks } };
}
