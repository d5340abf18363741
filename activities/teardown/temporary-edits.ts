import { milliseconds } from '../../model/duration.ts';
import type { Ledger } from '../../model/execution/ledger.ts';
import { describe, isManagedCluster } from '../../model/resource.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { listOf } from '../../model/text.ts';
import type { ActivityContext } from '../dependencies.ts';
import { connect } from '../runs/connect.ts';
import type { Journal } from '../runs/journal.ts';
import { giveUpOn, undoEdits, type UndoResult } from '../runs/undo-edits.ts';

/** A shared webhook must not stay open for the sake of one lost request. */
const UNDO_TIMEOUT_MS = 5 * 60_000;

export function hasDeletedCluster(ledger: Ledger): boolean {
  return ledger.applied('delete').some(({ act }) => isManagedCluster(act.target));
}

/** Gives a sentence on each temporary edit, by its id, and names any that could not be undone. */
export async function undoTemporaryEdits(
  context: ActivityContext,
  { spec }: TeardownRequest,
  journal: Journal,
  endedAt: string,
) {
  const acts = journal.ledger
    .applied('edit')
    .map(({ act }) => act)
    .filter(({ temporary }) => temporary);
  let results: UndoResult[] = [];
  try {
    if (acts.length > 0 && !hasDeletedCluster(journal.ledger))
      results = await undoEdits(await connect(context, spec.cluster), journal, acts);
  } catch (error) {
    const timeoutMs = Math.min(UNDO_TIMEOUT_MS, milliseconds(context.config.giveUpAfter));
    results = giveUpOn(acts, journal, error, { endedAt }, timeoutMs);
  }
  const sentence = ({ outcome, message }: UndoResult) =>
    ({
      undone: message ?? 'This was undone at the end.',
      gone: 'The object has gone or changed since.',
      rejected: `This could not be undone (${message}); a restore tries again.`,
    })[outcome];
  return {
    undone: new Map(results.map((result) => [result.act.id, sentence(result)])),
    notUndone: listOf(
      results
        .filter(({ outcome }) => outcome === 'rejected')
        .map(({ act }) => describe(act.target)),
    ),
  };
}
