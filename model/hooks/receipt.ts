import type { StepProgress } from '../plan.ts';
import type { HookResult } from '../receipt.ts';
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

/** "drained: failed, 3 attempts". */
export function describeResult({ when, state, attempts }: HookResult): string {
  return `${when}: ${state.replace('-', ' ')}${attempts > 1 ? `, ${attempts} attempts` : ''}`;
}
