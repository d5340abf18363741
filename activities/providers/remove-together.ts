// A teardown removes many records at once. One request for all of them spares the account's budget.
import { sharedInTurn } from '../shared-reading.ts';
import type { Removal } from './dns-removal.ts';
import type { WriteOutcome } from './resource-type.ts';

export interface ZoneWriter {
  /** Returns the outcome of each removal that it settled. The others are then tried alone. */
  all(removals: Removal[]): Promise<Map<Removal, WriteOutcome>>;
  alone(removal: Removal): Promise<WriteOutcome>;
}

/** Joins the removals in one zone that share a signal, and so belong to one step of one teardown. */
export async function removeTogether(
  zoneId: string,
  removal: Removal,
  signal: AbortSignal,
  writer: ZoneWriter,
): Promise<WriteOutcome> {
  const settled = await sharedInTurn(signal, zoneId, removal, (all) => writer.all([...all]));
  return settled.get(removal) ?? writer.alone(removal);
}
