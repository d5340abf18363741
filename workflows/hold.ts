import type { Ending } from '../model/execution/receipt.ts';
import type { HoldRequest } from '../model/run.ts';
import { step } from './runtime/proxies.ts';
import { RunLifecycle } from './runtime/run.ts';
import type { Carried } from './runtime/status.ts';

/** Stops a controller and lifts its finalizers. Whatever ends the hold, exactly that is undone. */
export async function hold(request: HoldRequest, carried?: Carried): Promise<Ending> {
  const run = new RunLifecycle(request, carried);
  const activities = step('Ask for approval, stop the controller, and lift its finalizers');
  while (!run.ending) {
    await run.wait(await run.attempt(activities.advanceHold(run.input)));
    await run.continueAsNewIfLong();
  }
  return run.finish('releaseHold');
}
