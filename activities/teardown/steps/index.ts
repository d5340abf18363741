import { STEP_NAMES } from '../../../model/execution/step-names.ts';
import type { TeardownRequest } from '../../../model/run.ts';
import type { ReconcileInput } from '../../../workflows/activities.ts';
import type { ActivityContext } from '../../dependencies.ts';
import { runStep } from './reconcile.ts';

/** One activity for each named step. `stepOf` says which writes each may make. */
export const NAMED_STEPS = STEP_NAMES.map(
  (name) =>
    [
      name,
      (context: ActivityContext, input: ReconcileInput<TeardownRequest>) =>
        runStep(context, input, name),
    ] as const,
);
