import { ActivityFailure, ApplicationFailure } from '@temporalio/workflow';
import { PLAN_ERRORS, type PlanRequest } from './contract.ts';
import { prompt } from './proxies.ts';

/** Plans without deleting. It is a workflow because only workers hold credentials. */
export async function plan(request: PlanRequest): Promise<void> {
  try {
    await prompt.preview(request);
  } catch (error) {
    if (!(error instanceof ActivityFailure)) throw error;
    const { cause } = error;
    const bad = cause instanceof ApplicationFailure && cause.type === PLAN_ERRORS.badInput;
    throw ApplicationFailure.nonRetryable(
      cause?.message,
      bad ? PLAN_ERRORS.badInput : PLAN_ERRORS.unavailable,
    );
  }
}
