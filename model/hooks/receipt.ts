import type { StepProgress } from '../plan.ts';
import type { HookResult } from '../receipt.ts';
import { describe, type Resource } from '../resource.ts';
import { listOf } from '../text.ts';
import type { HookRecord } from './hook.ts';

/** The hooks that were begun, in that order, and then those that were planned and never reached. */
export function hookResults(records: Map<string, HookRecord>, steps: StepProgress): HookResult[] {
  const begun = [...records.values()].map(
    ({ target, state, failures: _failures, memo: _memo, ...rest }): HookResult => ({
      ...target,
      state: state === 'running' ? 'interrupted' : state,
      ...rest,
    }),
  );
  const notRun = steps
    .filter(({ action, target }) => action === 'run' && !records.has(target.uid))
    .map(({ target, when = '' }): HookResult => ({
      ...target,
      when,
      state: 'not-run',
      attempts: 0,
    }));
  return [...begun, ...notRun];
}

/** For the last message, since `completed` alone would suggest that every hook has done its work. */
export function hooksNotRun(records: Map<string, HookRecord>, leftOut: Resource[] = []): string[] {
  const skipped = [...records.values()].filter(({ state }) => state === 'skipped');
  return [
    ...say(
      skipped.map(({ target }) => target),
      'skipped',
    ),
    ...say(leftOut, 'not run, because the environment had no namespace'),
  ];
}

/** For the last message of a teardown that found nothing of its environment. */
export function hooksRunAnyway(records: Map<string, HookRecord>): string[] {
  const ran = [...records.values()].filter(({ state }) => state === 'succeeded');
  const hooks = ran.map(({ target }) => target);
  return say(hooks, 'run all the same');
}

function say(hooks: Resource[], what: string): string[] {
  if (hooks.length === 0) return [];
  return [`${listOf(hooks.map(describe))} ${hooks.length === 1 ? 'was' : 'were'} ${what}.`];
}
