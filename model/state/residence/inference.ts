import type { Findings } from '../findings.ts';
import type { Entry } from '../state.ts';
import { isConnection } from './catalogue.ts';

/** Gives a way to remove a provider on its dependencies alone, which yields to a receipt. */
export function inference(entries: Entry[], findings: Findings) {
  const proven = new Set(
    entries
      .filter((one) => isConnection(one) && findings.removed.get(one)?.basis === 'receipt')
      .map(({ type }) => type),
  );
  return (connection: Entry, reason: string): void => {
    if (proven.has(connection.type)) {
      findings.doubt(connection, 'the receipt proves another provider gone, and not this one');
    } else if (!findings.doubts.has(connection)) findings.remove(connection, 'inferred', reason);
  };
}
