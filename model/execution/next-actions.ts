// Decides, from one listing, what to do now, what to ask, and what to wait for. It is pure.
import type { ApprovalTarget } from '../approval.ts';
import type { Hook } from '../hooks/hook.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import type { StepState } from '../plan.ts';
import type { Need, Task } from '../planning/task.ts';
import { describe, identify } from '../resource.ts';
import { isGroupName } from '../stuck/adoption.ts';
import { firstAmong, homesOfAll, homesOfTask, overlap, type FirstFor } from '../stuck/group.ts';
import { decisionNote, type Ask } from './approvals.ts';
import type { ControllerStart } from './controller-start.ts';
import { startCause, startQuestions } from './start-question.ts';
import { forceQuestion } from './force-question.ts';
import { closedGates } from './gates.ts';
import { hookRetryInMs, needOf } from './hook-retries.ts';
import { causeOf, type PendingFinalizer } from './pending-finalizers.ts';
import { retryOf } from './retry-policy.ts';
import { Precedence } from './precedence.ts';
import type { Situation } from './situation.ts';
import { awaitedBy, stuckDependency, whyHopeless } from './wait-causes.ts';

/** A write to make now. With `finalizer`, it removes that entry instead of doing the task. */
export interface Action {
  id: string;
  task: Task;
  finalizer?: string;
  approvalId?: string;
}

export interface StepStatus {
  state: Exclude<StepState, 'done'>;
  /** For a running step, what it waits for. Otherwise, why it cannot move. */
  note?: string;
}

export interface NextActions {
  actions: Action[];
  asks: Ask[];
  statuses: Map<Task, StepStatus>;
  pendingFinalizers: PendingFinalizer[];
  /** Objects whose going would let something else move. */
  watch: KubeObject[];
  /** The next deadline. */
  wakeInMs: number;
}

/** Long enough for a restarting webhook or API server to come back without anyone being asked. */
const RECOVERY_MS = 5000;

export function nextActions(situation: Situation): NextActions {
  return new ActionChooser(situation).next;
}

export function targetOf({ target, work, needs }: Task): ApprovalTarget {
  const change = needs?.change ?? (work.type === 'edit' ? work.edit.change : undefined);
  return { ...identify(target), finalizer: needs?.finalizer, change };
}

class ActionChooser {
  readonly next: NextActions = {
    actions: [],
    asks: [],
    statuses: new Map(),
    pendingFinalizers: [],
    watch: [],
    wakeInMs: Infinity,
  };
  readonly #situation: Situation;
  readonly #precedence: Precedence;
  readonly #asking = new Map<string, { need: Need; tasks: Task[] }>();
  /** By task id, since one start serves all that its controller holds. */
  readonly #starts = new Map<string, StepStatus>();
  readonly #gate: FirstFor;
  /** It stops forcing too: an object that is let go takes what it owns with it. */
  readonly #closedGate?: Task;
  readonly #denied: boolean;
  #stuck?: { object: KubeObject; homes?: string[] }[];

  constructor(situation: Situation) {
    const { tasks } = situation.plan;
    this.#situation = situation;
    this.#precedence = new Precedence(situation);
    this.next.pendingFinalizers = tasks.flatMap((task) =>
      this.#precedence.pendingFinalizersOf(task),
    );
    const gates = closedGates(situation);
    this.#denied = gates.denied;
    [this.#closedGate] = gates.steps.keys();
    this.#gate = firstAmong(
      tasks.filter(
        (task) => task.needs?.gate && this.#decisionOn(task)?.status.state !== 'approved',
      ),
      situation.env,
    );

    const held = tasks.filter(({ work }) => work.type === 'delete' && work.object.deletedAt);
    for (const task of new Set(tasks).difference(new Set(held)))
      this.next.statuses.set(task, this.#considerNew(task));
    if (!gates.denied) {
      this.#askToForce();
      this.next.asks.push(...startQuestions(this.next.pendingFinalizers, this.next.asks));
    }
    for (const task of held) this.next.statuses.set(task, this.#considerHeld(task));
    for (const [task, state] of gates.steps) this.next.statuses.set(task, state);
    this.next.asks.unshift(...gates.asks);
    for (const task of held) this.#pauseIfBehindStuck(task);
    for (const { need, tasks: together } of this.#asking.values()) {
      const leaks = new Set(
        together.flatMap((task) => needOf(task, situation.ledger)?.leaks ?? []),
      );
      const { kind, cause, reason } = need;
      const targets = new Map(
        together.map(targetOf).map((target) => [`${target.uid} ${target.change}`, target]),
      );
      this.next.asks.push({
        kind,
        cause,
        reason,
        leaks: [...leaks],
        targets: [...targets.values()],
      });
    }
  }

  #considerNew(task: Task): StepStatus {
    const { notBefore, work } = task;
    const needs = needOf(task, this.#situation.ledger);
    if (task.blocked) return { state: 'blocked', note: task.blocked };
    const asked = this.#decisionOn(task);
    if (asked?.status.state === 'denied') return { state: 'blocked', note: decisionNote(asked) };
    if (needs && asked?.status.state !== 'approved' && !this.#denied) return this.#ask(task, needs);
    if (this.#precedence.isPutOff(task))
      return { state: 'pending', note: 'It was published again, and goes once its owner has.' };

    const obstacle = this.#closedGate ?? this.#gate(task) ?? this.#precedence.obstacleTo(task);
    if (obstacle) return { state: 'pending', note: `It waits for ${describe(obstacle.target)}.` };
    if (work.type === 'hook') return this.#considerHook(task, work.hook, asked?.status.id);
    const { env, ledger, clock, giveUpMs } = this.#situation;
    const earlyMs = Math.min(
      (notBefore?.at ?? 0) - env.inventory.now,
      ledger.lastProgressAt + giveUpMs - clock,
    );
    if (notBefore && earlyMs > 0 && work.type === 'delete')
      return this.#wait(notBefore.reason, earlyMs, work.object);
    return this.#attempt({ id: task.id, task, approvalId: asked?.status.id });
  }

  /** With an approval, its action is to skip it. */
  #considerHook(task: Task, hook: Hook, approvalId?: string): StepStatus {
    const { env, plan, ledger, clock } = this.#situation;
    // Objects can linger after the last step that deletes anything.
    const homes = homesOfTask(task, env);
    const remaining =
      task.phase === 'after' && plan.toDelete.find((it) => overlap(homes, homesOfAll([it], env)));
    if (remaining) {
      const note = whyHopeless(remaining, this.#situation);
      return note
        ? { state: 'blocked', note }
        : this.#wait(awaitedBy(remaining, env), Infinity, remaining);
    }
    const inMs = hookRetryInMs(hook, ledger, clock);
    if (inMs === 0) this.next.actions.push({ id: task.id, task, approvalId });
    return this.#wait(describe(task.target), inMs);
  }

  #ask(task: Task, need: Need): StepStatus {
    const { ledger, clock } = this.#situation;
    const earlyMs = need.transient
      ? (ledger.noticed.get(task.id) ?? clock) + RECOVERY_MS - clock
      : 0;
    if (earlyMs > 0) return this.#wait(`${describe(task.target)} to recover`, earlyMs);
    const key = `${need.kind} ${need.cause}`;
    const group = this.#asking.get(key) ?? { need, tasks: [] };
    this.#asking.set(key, group);
    group.tasks.push(task);
    return { state: 'awaiting-approval', note: need.reason };
  }

  #attempt(action: Action): StepStatus {
    const { inMs, note, hopeless } = retryOf(
      this.#situation.ledger.acts.get(action.id),
      action.task,
      this.#situation,
    );
    if (inMs === 0) this.next.actions.push(action);
    if (hopeless) return { state: 'blocked', note };
    return this.#wait(`${describe(action.task.target)}${note ? `: ${note}` : ''}`, inMs);
  }

  #wait(note: string, wakeInMs = Infinity, object?: KubeObject): StepStatus {
    if (wakeInMs > 0) this.next.wakeInMs = Math.min(this.next.wakeInMs, wakeInMs);
    if (object) this.next.watch.push(object);
    return { state: 'running', note };
  }

  /** Raises one question for each cause, once every object that it holds is ready for it. */
  #askToForce(): void {
    const open = this.next.pendingFinalizers
      .filter(({ asked }) => !asked || asked.status.state === 'pending')
      .filter(({ task }) => !this.#wouldHoldUpGroup(task))
      // The offer stands while the controller is started, since that may not help.
      .map((pending) =>
        pending.awaitsStart && pending.asked ? { ...pending, overdue: true } : pending,
      );
    for (const pendingFinalizers of Map.groupBy(open, causeOf).values()) {
      const [first, ...rest] = pendingFinalizers.filter(({ overdue }) => overdue);
      if (!first) continue;
      const others = pendingFinalizers.filter(({ overdue }) => !overdue);
      const unready = [first, ...rest].some(({ task }) => !this.#isCloudSettled(task));
      const joiningSoon = others.some(
        ({ task, object, remainingMs }) =>
          remainingMs !== undefined ||
          (!object.deletedAt && this.next.statuses.get(task)?.state === 'running'),
      );
      if (unready || (joiningSoon && !first.asked)) continue;
      const followers = others.filter(
        ({ task, diagnosis, object }) =>
          !['alive', 'failing', 'paused'].includes(diagnosis.status) &&
          !this.#precedence.hasCloudWork(task) &&
          (!task.needs || object.deletedAt),
      );
      this.next.asks.push(forceQuestion([first, ...rest], followers, this.#situation));
    }
  }

  /** Its cloud work will never be done, and the other namespaces' question must not wait for that. */
  #wouldHoldUpGroup(task: Task): boolean {
    return (
      isGroupName(this.#situation.env.spec) &&
      !this.#isCloudSettled(task) &&
      [this.#gate(task), this.#precedence.obstacleToForcing(task)].some(
        (obstacle) => obstacle && this.next.statuses.get(obstacle)?.state === 'blocked',
      )
    );
  }

  #considerHeld(task: Task): StepStatus {
    if (task.work.type !== 'delete') return { state: 'running' };
    const { object } = task.work;
    const { inventory } = this.#situation.env;
    const pendingFinalizers = task.contents?.length
      ? []
      : this.#precedence.pendingFinalizersOf(task);
    if (pendingFinalizers.length === 0) {
      const note = whyHopeless(object, this.#situation);
      return note
        ? { state: 'blocked', note }
        : this.#wait(awaitedBy(object, this.#situation.env), Infinity, object);
    }
    if (object.namespace && !inventory.find('Namespace', undefined, object.namespace)) {
      const note =
        'Its namespace was removed without it, so it cannot be changed. Create the namespace again, then tear it down.';
      return { state: 'blocked', note };
    }
    const statuses = pendingFinalizers.map((pending) => this.#considerFinalizer(pending));
    const worst = (['running', 'awaiting-approval', 'blocked'] as const).flatMap(
      (state) => statuses.find((status) => status.state === state) ?? [],
    );
    return worst[0] ?? { state: 'pending', note: statuses[0]?.note };
  }

  #considerFinalizer(pending: PendingFinalizer): StepStatus {
    const { task, object, finalizer, diagnosis, asked, overdue, remainingMs, start } = pending;
    if (start?.stage === 'approved') return this.#considerStart(start);
    if (asked?.status.state === 'denied' && !pending.awaitsStart) {
      const offered = this.next.asks.some(({ cause }) => start && cause === startCause(start));
      const note = [
        `It still has the finalizer ${finalizer}.`,
        start?.problem,
        decisionNote(asked),
      ];
      return {
        state: offered ? 'awaiting-approval' : 'blocked',
        note: note.filter(Boolean).join(' '),
      };
    }
    if (!overdue) {
      if (remainingMs === undefined)
        return { state: 'pending', note: 'Its controller may be waiting for an earlier step.' };
      const error = diagnosis.lastError ? ` Latest error: "${diagnosis.lastError}"` : '';
      const forced = pending.awaitsStart && asked?.status.state === 'approved';
      const then = forced ? ' It is forced if the controller has not removed it in time.' : '';
      return this.#wait(
        `${finalizer} on ${describe(object)}. ${start?.problem ?? diagnosis.summary}${error}${then}`,
        remainingMs,
        object,
      );
    }
    if (!this.#isCloudSettled(task))
      return { state: 'pending', note: 'Its cloud resources go first.' };
    if (asked?.status.state !== 'approved') {
      const raised = this.next.asks.some(({ cause }) => cause === causeOf(pending));
      return {
        state: raised ? 'awaiting-approval' : 'pending',
        note: start?.problem ?? diagnosis.summary,
      };
    }
    const blocker = this.#closedGate ?? this.#precedence.obstacleToForcing(task);
    if (blocker) return { state: 'pending', note: `It waits for ${describe(blocker.target)}.` };
    return this.#attempt({
      id: `force:${object.uid}:${finalizer}`,
      task,
      finalizer,
      approvalId: asked.status.id,
    });
  }

  /** A dead webhook does not hold it back, since the controller may be what serves that webhook. */
  #considerStart({ task, asked }: ControllerStart): StepStatus {
    const barrier = this.#precedence.obstacleToForcing(task);
    const blocker = this.#closedGate ?? (barrier?.work.type === 'hook' ? barrier : undefined);
    if (blocker) return { state: 'pending', note: `It waits for ${describe(blocker.target)}.` };
    const status =
      this.#starts.get(task.id) ??
      this.#attempt({ id: task.id, task, approvalId: asked?.status.id });
    this.#starts.set(task.id, status);
    return status;
  }

  /** A namespace or claim that only waits for something stuck is not itself making progress. */
  #pauseIfBehindStuck(task: Task): void {
    const { statuses } = this.next;
    const passive =
      task.contents?.length || this.#precedence.pendingFinalizersOf(task).length === 0;
    if (statuses.get(task)?.state !== 'running' || !passive) return;
    const { env } = this.#situation;
    this.#stuck ??= [...statuses].flatMap(([other, { state }]) =>
      'object' in other.work && (state === 'awaiting-approval' || state === 'blocked')
        ? { object: other.work.object, homes: homesOfTask(other, env) }
        : [],
    );
    const own = homesOfTask(task, env);
    const stuck = this.#stuck.filter(({ homes }) => overlap(own, homes)).map((it) => it.object);
    const cause = task.work.type === 'delete' && stuckDependency(task.work.object, stuck, env);
    if (cause) statuses.set(task, { state: 'pending', note: `It waits for ${describe(cause)}.` });
  }

  #decisionOn(task: Task) {
    const needs = needOf(task, this.#situation.ledger);
    const asked = needs && this.#situation.approvals.covering(needs.kind, targetOf(task));
    // The same deletion may since have come to cost more than was approved.
    return asked?.status.state === 'approved' && asked.question.cause !== needs?.cause
      ? undefined
      : asked;
  }

  #isCloudSettled(owner: Task): boolean {
    return this.#precedence.isCloudSettled(
      owner,
      (task) => this.next.statuses.get(task)?.state === 'blocked',
    );
  }
}
