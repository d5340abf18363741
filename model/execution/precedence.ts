import { rank, type Task } from '../planning/task.ts';
import { firstAmong, type FirstFor } from '../stuck/group.ts';
import { pendingFinalizersOf, type PendingFinalizer } from './pending-finalizers.ts';
import type { Situation } from './situation.ts';

function isDns({ target }: Task): boolean {
  return target.system !== 'kubernetes' && target.kind.startsWith('Dns');
}

/** What holds each task back: the graph's edges and phases, less those that no longer serve anyone. */
export class Precedence {
  readonly #situation: Situation;
  readonly #tasks: Map<string, Task>;
  readonly #pendingFinalizers: Map<Task, PendingFinalizer[]>;
  /** For each Kubernetes task, the cloud work that is done in its controller's place. */
  readonly #cloudWork = new Map<string, Task[]>();
  /** The first task that holds back later phases, and the first that a dead controller cannot excuse. */
  readonly #barrier: FirstFor;
  readonly #liveBarrier: FirstFor;
  readonly #first: FirstFor;

  constructor(situation: Situation) {
    const { tasks } = situation.plan;
    this.#situation = situation;
    this.#tasks = new Map(tasks.map((task) => [task.id, task]));
    this.#pendingFinalizers = new Map(
      tasks.map((task) => [task, pendingFinalizersOf(task, situation)]),
    );
    for (const task of tasks) {
      for (const id of task.work.type === 'cloud' ? task.work.ownerTasks : []) {
        this.#cloudWork.set(id, [...(this.#cloudWork.get(id) ?? []), task]);
      }
    }
    const barriers = tasks.filter(({ work }) => ['delete', 'edit', 'hook'].includes(work.type));
    const live = barriers.filter((task) => !this.#isAbandoned(task));
    this.#barrier = firstAmong(barriers, situation.env);
    this.#liveBarrier = firstAmong(live, situation.env);
    this.#first = firstAmong(tasks, situation.env);
  }

  pendingFinalizersOf(task: Task): PendingFinalizer[] {
    return this.#pendingFinalizers.get(task) ?? [];
  }

  hasCloudWork(task: Task): boolean {
    return this.#cloudWork.has(task.id);
  }

  /** What must be done before the task may start. */
  obstacleTo(task: Task): Task | undefined {
    const { work, phase } = task;
    const owners = work.type === 'cloud' ? work.ownerTasks : [];
    // Order is for a controller's sake, so it does not bind two objects that have none left.
    const abandoned = this.#hasOnlyMissingControllers(task);
    const excused = (other: Task) =>
      (this.isPutOff(other) && !isDns(task)) ||
      (owners.includes(other.id) ? this.#isStuck(other) : abandoned && this.#isAbandoned(other));
    const before = this.#before(task).find((other) => !excused(other));
    if (before) return before;

    const needsAll = rank(phase) >= rank('cluster');
    const barrier = (needsAll ? this.#first : abandoned ? this.#liveBarrier : this.#barrier)(task);
    // Cloud work takes its phase from its owners, and only what could recreate them holds it back.
    const limit = work.type === 'cloud' && !needsAll ? rank('finalize') : rank(phase);
    return barrier && rank(barrier.phase) < limit ? barrier : undefined;
  }

  /** What would reject even an approved removal of a finalizer, or must run before any. */
  obstacleToForcing(task: Task): Task | undefined {
    const barrier = this.#barrier(task);
    return barrier && barrier !== task && rank(barrier.phase) <= rank('unblock')
      ? barrier
      : undefined;
  }

  /** A live external-dns publishes a record again for as long as its owner exists. */
  isPutOff(task: Task): boolean {
    const { id, work } = task;
    const removedOnce = (this.#situation.ledger.acts.get(id)?.successes ?? 0) > 0;
    return removedOnce && isDns(task) && work.type === 'cloud' && work.ownerTasks.length > 0;
  }

  /** Nothing more can be done in its controller's place: what is left is stuck for good. */
  isCloudSettled(owner: Task, isBlocked: (task: Task) => boolean): boolean {
    const before = (task: Task) => this.#before(task).filter(({ work }) => work.type === 'cloud');
    const hopeless = (task: Task): boolean => isBlocked(task) || before(task).some(hopeless);
    const putOff = (task: Task) =>
      [task, ...(isDns(task) ? before(task) : [])].some((each) => this.isPutOff(each));
    return (this.#cloudWork.get(owner.id) ?? []).every((task) => hopeless(task) || putOff(task));
  }

  #before(task: Task): Task[] {
    return task.after.flatMap(({ step }) => this.#tasks.get(step) ?? []);
  }

  #isStuck(task: Task): boolean {
    const pendingFinalizers = this.pendingFinalizersOf(task);
    return pendingFinalizers.length > 0 && pendingFinalizers.every(({ overdue }) => overdue);
  }

  #hasOnlyMissingControllers(task: Task): boolean {
    const pendingFinalizers = this.pendingFinalizersOf(task);
    const cascades = task.contents !== undefined || rank(task.phase) > rank('release');
    return (
      !cascades &&
      pendingFinalizers.length > 0 &&
      pendingFinalizers.every(({ diagnosis }) => diagnosis.status === 'missing')
    );
  }

  #isAbandoned(task: Task): boolean {
    return this.#hasOnlyMissingControllers(task) && this.#isStuck(task);
  }
}
