import { Refused } from '../../../model/errors.ts';
import type { ReconcileResult } from '../../../workflows/activities.ts';
import type { ActivityContext } from '../../dependencies.ts';
import { waitForCluster } from '../cluster-outage.ts';
import { ClusterStateUnknown } from '../reach.ts';
import { endRefused } from '../refusals.ts';
import type { TeardownState } from '../state.ts';

/** A refusal and a silent cluster are results. Any other error is thrown on, and the step retried. */
export async function resultOfError(
  context: ActivityContext,
  teardown: TeardownState,
  error: unknown,
): Promise<ReconcileResult> {
  if (error instanceof Refused) return endRefused([{ reason: error.message }], teardown.journal);
  if (error instanceof ClusterStateUnknown) return waitForCluster(context, teardown, error.message);
  throw error;
}
