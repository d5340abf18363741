import { messageOf } from '../../model/errors.ts';
import type { Act } from '../../model/execution/ledger.ts';
import { KubeError, type KubeApi } from '../kubernetes/api.ts';
import { discover } from '../kubernetes/discovery.ts';
import { undoAct } from '../kubernetes/undo.ts';
import type { Journal } from './journal.ts';

export interface UndoResult {
  act: Act;
  outcome: 'undone' | 'gone' | 'rejected';
  message?: string;
}

/** Undoes edits, last first and each only once. A refusal is reported; a transient fault is thrown. */
export async function undoEdits(
  api: KubeApi,
  journal: Journal,
  acts: Act[],
): Promise<UndoResult[]> {
  const discovery = await discover(api);
  const transientErrors: KubeError[] = [];
  const results: UndoResult[] = [];
  for (const act of acts.toReversed()) {
    if (journal.ledger.undone.has(act.id)) {
      results.push({ act, outcome: 'undone', message: journal.ledger.undoNotes.get(act.id) });
      continue;
    }
    try {
      results.push({ act, ...(await undoAct(api, discovery, act)) });
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      // A later undo may be what ends it, by starting the controller behind a webhook.
      if (![400, 403, 422].includes(error.status)) transientErrors.push(error);
      results.push({ act, outcome: 'rejected', message: messageOf(error) });
    }
  }
  const undone = results.filter(
    ({ act, outcome }) => outcome === 'undone' && !journal.ledger.undone.has(act.id),
  );
  const notes = undone.flatMap(({ act, message }) => (message ? [[act.id, message] as const] : []));
  if (undone.length > 0) {
    await journal.append({
      undone: undone.map(({ act }) => act.id),
      undoNotes: notes.length > 0 ? Object.fromEntries(notes) : undefined,
    });
  }
  if (transientErrors[0]) throw transientErrors[0];
  return results;
}

/** Throws the fault again until the run has been ending for `timeoutMs`. */
export function giveUpOn(
  acts: Act[],
  { ledger }: Journal,
  error: unknown,
  { endedAt = '' }: { endedAt?: string },
  timeoutMs: number,
): UndoResult[] {
  if (!(Date.now() - Date.parse(endedAt) >= timeoutMs)) throw error;
  return acts.map((act) =>
    ledger.undone.has(act.id)
      ? { act, outcome: 'undone', message: ledger.undoNotes.get(act.id) }
      : { act, outcome: 'rejected', message: messageOf(error) },
  );
}
