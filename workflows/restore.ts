import type { Ending } from '../model/execution/receipt.ts';
import type { RestoreRequest } from '../model/run.ts';
import { passes } from './runtime/proxies.ts';
import type { Carried } from './runtime/status.ts';
import { Run } from './runtime/run.ts';

/** Recreates what a teardown deleted, from its snapshot. */
export function restore(request: RestoreRequest, carried?: Carried): Promise<Ending> {
  return new Run(request, carried).perform([
    (input) => passes('Recreate from the snapshot').restoreSnapshot(input),
  ]);
}
