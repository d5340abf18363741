// A teardown that did not complete may have ended long after its last listing.
import { messageOf } from '../../model/errors.ts';
import { journalChanges } from '../../model/execution/observation.ts';
import type { ObservedSummary } from '../../model/execution/receipt.ts';
import type { Spec } from '../../model/spec.ts';
import type { ActivityContext } from '../dependencies.ts';
import type { Journal } from '../runs/journal.ts';
import type { PlannedUids } from './documents.ts';
import { uncheckedKept } from './kept.ts';
import { observe } from './observe.ts';

type Changed = Pick<ObservedSummary, 'kept' | 'notKept' | 'notChecked'>;

/** Journals what has gone since, and gives the parts of the summary that have changed. */
export async function listOnceMore(
  context: ActivityContext,
  spec: Spec,
  { journal, plannedUids }: { journal: Journal; plannedUids: PlannedUids },
  last: ObservedSummary,
): Promise<Changed> {
  const { ledger } = journal;
  // A listing that ends in a refusal is not journalled.
  const unrecorded = last.kept.filter(({ uid }) => !ledger.spared.has(uid));
  if (unrecorded.length > 0) await journal.append({ spared: unrecorded });
  try {
    const seen = await observe(context, spec, { ledger, plannedUids });
    const changes = journalChanges(seen, ledger, Date.now());
    const { kept, notKept, notChecked } = seen.summary;
    // Whatever is new was never this teardown's to remove, unless it had been kept until now.
    const noLongerKept = changes?.seen?.filter(({ uid }) => ledger.spared.has(uid));
    await journal.append({ seen: noLongerKept, gone: changes?.gone });
    return { kept, notKept, notChecked: [...new Set([...last.notChecked, ...notChecked])] };
  } catch (error) {
    return withoutListing(ledger, last, messageOf(error));
  }
}

/** Claims nothing that only a listing could show. `why` is a sentence. */
export function withoutListing(
  ledger: Journal['ledger'],
  last: ObservedSummary,
  why: string,
): Changed {
  const notChecked = [
    ...last.notChecked,
    ...(ledger.applied().length > 0 ? [`What became of the last deletions: ${why}`] : []),
    ...last.kept.map((resource) => uncheckedKept(resource, 'the last listing failed.')),
  ];
  return { kept: [], notKept: last.notKept, notChecked };
}
