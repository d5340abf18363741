import { Problem } from '../api/problem.ts';
import { BadInput, Refused } from '../model/errors.ts';
import type { RunState } from '../model/run-state.ts';

export const EXIT = { done: 0, failed: 1, badInput: 2, refused: 3, awaitingApproval: 4 } as const;

export function exitCodeOfError(error: unknown): number {
  if (error instanceof Problem && [401, 403, 409].includes(error.status)) return EXIT.refused;
  if (error instanceof Problem && [400, 404, 413, 422].includes(error.status)) return EXIT.badInput;
  if (error instanceof BadInput) return EXIT.badInput;
  return error instanceof Refused ? EXIT.refused : EXIT.failed;
}

export function exitCodeOfState(state: RunState): number {
  if (state === 'awaiting-approval') return EXIT.awaitingApproval;
  if (state === 'refused') return EXIT.refused;
  return ['incomplete', 'cancelled', 'failed'].includes(state) ? EXIT.failed : EXIT.done;
}
