import type { Ending } from '../../model/execution/receipt.ts';
import { describe } from '../../model/resource.ts';
import type { HoldRequest } from '../../model/run.ts';
import { count, listOf } from '../../model/text.ts';
import type { Closing } from '../../workflows/activities.ts';
import { endingWithDamage } from '../archive/damage.ts';
import { cancellationDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { connect } from '../runs/connect.ts';
import { Journal } from '../runs/journal.ts';
import { giveUpOn, undoEdits } from '../runs/undo-edits.ts';
import { changesOf, holdingDoc } from './lifted.ts';

/** Nothing else would put the controller back, but its cluster may be gone for good. */
const RELEASE_TIMEOUT_MS = 7 * 86_400_000;

/** Puts the finalizers back, then the controller and its webhooks. */
export async function releaseHold(
  context: ActivityContext,
  closing: Closing<HoldRequest>,
): Promise<Ending> {
  const archive = context.archive.skippingDamaged();
  const ending = await undoHold({ ...context, archive }, closing);
  if (archive.damaged.length === 0) return ending;
  const { state, message } = endingWithDamage(ending, archive.damaged);
  const advice = `Check the replicas and webhooks of ${closing.request.spec.controller}: a change to them that was recorded only there has not been undone.`;
  return { state, message: `${message} ${advice}` };
}

async function undoHold(
  context: ActivityContext,
  { request, status }: Closing<HoldRequest>,
): Promise<Ending> {
  const { archive } = context;
  const journal = await Journal.open(archive, request.id);
  const acts = await changesOf(archive, request.id, journal);
  const by = (await archive.find(cancellationDoc(request.id)))?.by;
  const why =
    status.state === 'cancelled' ? `It was released${by ? ` by ${by}` : ''}.` : status.message;
  if (acts.length === 0) {
    if (archive.damaged.length > 0) return { state: status.state, message: why };
    await archive.store.delete(holdingDoc(request.id).key);
    return { state: status.state, message: `${why} Nothing was changed.` };
  }

  const results = await connect(context, request.spec.cluster)
    .then((api) => undoEdits(api, journal, acts))
    .catch((error: unknown) => giveUpOn(acts, journal, error, status, RELEASE_TIMEOUT_MS));
  const lifted = results.filter(({ act }) => act.type === 'force');
  // While it is there, retention keeps this run, which is the only record of what is still lifted.
  if (!lifted.some(({ outcome }) => outcome === 'rejected'))
    await archive.store.delete(holdingDoc(request.id).key);
  const named = (some: typeof results) =>
    listOf(
      some.map(({ act }) => describe(act.target)),
      10,
    );
  const gone = lifted.filter(({ outcome }) => outcome === 'gone');
  const rejected = results.filter(({ outcome }) => outcome === 'rejected');
  const sentences = [
    why,
    `Put back ${count(lifted.filter(({ outcome }) => outcome === 'undone').length, 'finalizer')}.`,
    gone.length > 0 && `Deleted meanwhile, so check what they left in the cloud: ${named(gone)}.`,
    rejected.length > 0 &&
      `Could not undo the changes to ${named(rejected)}: ${rejected[0]?.message}`,
  ];
  const ended = status.state === 'cancelled' ? 'completed' : status.state;
  return {
    state: rejected.length > 0 ? 'incomplete' : ended,
    message: sentences.filter(Boolean).join(' '),
  };
}
