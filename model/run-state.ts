// No imports: the workflow bundle and the CLI's quick commands both load this file.

/** `held` is a hold's alone. A hold that has been released is `completed`. */
export const OPEN_STATES = ['running', 'awaiting-approval', 'held'] as const;
export const END_STATES = ['completed', 'incomplete', 'refused', 'cancelled', 'failed'] as const;

export type EndState = (typeof END_STATES)[number];
export type RunState = (typeof OPEN_STATES)[number] | EndState;

export function hasEnded(state: RunState): state is EndState {
  return (END_STATES as readonly string[]).includes(state);
}
