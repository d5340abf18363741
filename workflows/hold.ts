import type { Ending } from '../model/execution/receipt.ts';
import type { HoldRequest } from '../model/run.ts';
import { closing, passes } from './runtime/proxies.ts';
import type { Carried } from './runtime/status.ts';
import { Run } from './runtime/run.ts';

/** Stops a controller and lifts its finalizers. Whatever ends the hold, exactly that is undone. */
export function hold(request: HoldRequest, carried?: Carried): Promise<Ending> {
  return new Run(request, carried).perform(
    [(input) => passes('Ask, stop the controller, lift its finalizers').advanceHold(input)],
    (ended) => closing.releaseHold(ended),
  );
}
