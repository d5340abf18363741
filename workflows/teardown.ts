import type { Ending } from '../model/execution/receipt.ts';
import type { TeardownRequest } from '../model/run.ts';
import { closing, passes } from './runtime/proxies.ts';
import type { Carried } from './runtime/status.ts';
import { Run } from './runtime/run.ts';

/**
 * Pins what the environment is, then repeats one move until a fresh look finds nothing left: look,
 * plan, snapshot what is new, delete what is ready, ask about what is stuck. A receipt is written
 * however it ends.
 */
export function teardown(request: TeardownRequest, carried?: Carried): Promise<Ending> {
  return new Run(request, carried).perform(
    [
      (input) => passes('Take inventory and plan').planTeardown(input),
      (input) => passes('Look again, and delete what is ready').advanceTeardown(input),
    ],
    (ended) => closing.writeReceipt(ended),
  );
}
