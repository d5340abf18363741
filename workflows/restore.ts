import type { Ending } from '../model/execution/receipt.ts';
import type { RestoreRequest } from '../model/run.ts';
import { step } from './runtime/proxies.ts';
import { RunLifecycle } from './runtime/run.ts';
import type { Carried } from './runtime/status.ts';

/** Recreates what a teardown deleted, from its snapshot. */
export async function restore(request: RestoreRequest, carried?: Carried): Promise<Ending> {
  const run = new RunLifecycle(request, carried);
  const activities = step('Recreate from the snapshot');
  while (!run.ending) {
    await run.wait(await run.attempt(activities.restoreSnapshot(run.input)));
    await run.continueAsNewIfLong();
  }
  return run.finish();
}
