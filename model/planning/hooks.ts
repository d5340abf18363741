import { isFinished, type Hook } from '../hooks/hook.ts';
import type { Phase } from '../plan.ts';
import { describe } from '../resource.ts';
import type { Draft } from './draft.ts';
import type { Need, Task } from './task.ts';

/** Gives the hook a step, unless it has succeeded or was skipped. */
export function planHook(draft: Draft, hook: Hook, phase: Phase): Task | undefined {
  const { target, reason, cannotRun } = hook;
  if (isFinished(draft.env.history.hooks.get(target.uid))) return undefined;
  return draft.graph.add({
    id: `run:${target.uid}`,
    phase,
    action: 'run',
    target,
    reason,
    after: [],
    work: { type: 'hook', hook },
    // Whoever would rather deny it should find the environment as whole as can be.
    needs: cannotRun ? { ...cannotRunNeed(hook, cannotRun), gate: true } : undefined,
  });
}

/** The namespaces of a group share one approval, if only their names differ in the reason. */
function cannotRunNeed(hook: Hook, why: string): Need {
  const { target, environment } = hook;
  if (!environment) return skipNeed(hook, `${describe(target)} cannot be run. ${why}`);
  const general = why.replaceAll(`namespace ${environment}`, 'namespace of its environment');
  const need = skipNeed(hook, `Hook ${target.name} cannot be run. ${general}`);
  return { ...need, cause: `hook:${target.name}:${general}` };
}

export function skipNeed({ target }: Hook, why: string, output?: string): Need {
  const choice = 'Approving goes on without it. Denying ends the teardown as incomplete.';
  return {
    kind: 'skip-hook',
    cause: target.uid,
    reason: `${why} ${choice}${output ? ` Its output ended:\n${output}` : ''}`,
    leaks: [`Whatever ${describe(target).replace(/^Hook /, 'the hook ')} would have cleaned up`],
  };
}
