import { PHASES, type Step } from '../plan.ts';
import { identify } from '../resource.ts';
import { rank, reasonsOf, type Task, type Work } from './task.ts';

/** Tasks and the edges between them. It cannot hold a cycle. */
export class Graph {
  readonly #tasks = new Map<string, Task>();

  get(id: string): Task | undefined {
    return this.#tasks.get(id);
  }

  get tasks(): Task[] {
    return [...this.#tasks.values()];
  }

  /** The first rule to claim a task decides its phase and reason. Returns that task. */
  add(task: Task): Task {
    const existing = this.#tasks.get(task.id) ?? task;
    this.#tasks.set(task.id, existing);
    return existing;
  }

  /** Ignored when it contradicts the edges so far, so rules add their surest edges first. */
  order(first: Task | undefined, then: Task | undefined, reason: string): void {
    if (!first || !then || then.after.some(({ step }) => step === first.id)) return;
    // What would recreate things is stopped first, whatever else would rather go before it.
    if (then.phase === 'stop' && rank(first.phase) > rank('stop')) return;
    const earlier = new Set([first]);
    for (const task of earlier) for (const other of this.before(task)) earlier.add(other);
    if (!earlier.has(then)) then.after.push({ step: first.id, reason });
  }

  before(task: Task): Task[] {
    return task.after.flatMap(({ step }) => this.#tasks.get(step) ?? []);
  }

  /** The tasks in an order that works, each moved to the phase of the latest that it waits for. */
  sorted(): Task[] {
    const done = new Set<Task>();
    for (const root of this.#tasks.values()) {
      const stack = [root];
      for (let task = stack.at(-1); task; task = stack.at(-1)) {
        const before = this.before(task);
        const open = before.filter((other) => !done.has(other));
        if (open.length > 0) {
          for (const other of open) stack.push(other);
          continue;
        }
        for (const other of before)
          if (rank(other.phase) > rank(task.phase)) task.phase = other.phase;
        done.add(task);
        stack.pop();
      }
    }
    return [...done].sort((a, b) => rank(a.phase) - rank(b.phase));
  }
}

function createdAtOf(work: Work): string | undefined {
  if (work.type === 'hook') return undefined;
  return (work.type === 'cloud' ? work.finding : work.object).createdAt;
}

/** The public form of sorted tasks, with each in the earliest stage that its edges allow. */
export function toSteps(sorted: Task[]): Step[] {
  const stages = new Map<string, number>();
  const edges = new Map(sorted.map(({ id, after }) => [id, after.map(({ step }) => step)]));
  const steps: Step[] = [];
  let last = 0;
  for (const phase of PHASES) {
    const floor = last;
    for (const task of sorted.filter((candidate) => candidate.phase === phase)) {
      const { id, action, target, reason, after, needs, contents, alsoDeletes, gates, work } = task;
      const stage =
        1 + after.reduce((most, { step }) => Math.max(most, stages.get(step) ?? 0), floor);
      stages.set(id, stage);
      last = Math.max(last, stage);
      const implied = new Set(after.flatMap(({ step }) => edges.get(step) ?? []));
      const kinds = contents && Map.groupBy(contents, ({ kind }) => kind);
      steps.push({
        id,
        stage,
        phase,
        action,
        target: identify(target),
        release: task.release,
        reason,
        after: after.filter(({ step }) => !implied.has(step)),
        createdAt: createdAtOf(work),
        when: work.type === 'hook' ? work.hook.when : undefined,
        approval: gates?.[0]?.kind ?? needs?.kind ?? task.expects,
        approvalReason: gates
          ? reasonsOf(gates)
          : work.type === 'hook'
            ? work.hook.cannotRun
            : undefined,
        alsoDeletes,
        contents: kinds && Object.fromEntries([...kinds].map(([kind, all]) => [kind, all.length])),
      });
    }
  }
  return steps.sort((a, b) => a.stage - b.stage);
}
