import { ActivityFailure, ApplicationFailure } from '@temporalio/workflow';
import { PLAN_ERRORS } from '../contract.ts';

/** Fails the workflow with an activity's own message, for the request that waits on it. */
export function failForCaller(error: unknown): never {
  if (!(error instanceof ActivityFailure)) throw error;
  const { cause } = error;
  const bad = cause instanceof ApplicationFailure && cause.type === PLAN_ERRORS.badInput;
  throw ApplicationFailure.nonRetryable(
    cause?.message,
    bad ? PLAN_ERRORS.badInput : PLAN_ERRORS.unavailable,
  );
}
