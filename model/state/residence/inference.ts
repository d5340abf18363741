import type { PruneDecisions } from '../prune-decisions.ts';
import type { Entry } from '../state.ts';
import { isConnection } from './catalogue.ts';

/** Gives a way to remove a provider on its dependencies alone, which yields to a receipt. */
export function inference(entries: Entry[], decisions: PruneDecisions) {
  const proven = new Set(
    entries
      .filter((one) => isConnection(one) && decisions.removed.get(one)?.basis === 'receipt')
      .map(({ type }) => type),
  );
  return (connection: Entry, reason: string): void => {
    if (proven.has(connection.type)) {
      decisions.doubt(connection, 'the receipt proves another provider gone, and not this one');
    } else if (!decisions.doubts.has(connection)) decisions.remove(connection, 'inferred', reason);
  };
}
