import {
  buildReceipt,
  type Ending,
  type ObservedSummary,
} from '../../../model/execution/receipt.ts';
import { hooksNotRun, hooksRunAnyway } from '../../../model/hooks/receipt.ts';
import type { TeardownRequest } from '../../../model/run.ts';
import { clusterLabel } from '../../../model/spec.ts';
import type { Closing } from '../../../workflows/activities.ts';
import { endingWithDamage } from '../../archive/damage.ts';
import {
  cancellationDoc,
  planDoc,
  receiptDoc,
  snapshotIndexDoc,
  stepsDoc,
} from '../../archive/documents.ts';
import type { ActivityContext } from '../../dependencies.ts';
import { deleteLeftoverJobs } from '../../hooks/leftover-jobs.ts';
import { rememberUnfinishedHooks } from '../../hooks/planned.ts';
import { Journal } from '../../runs/journal.ts';
import { readQuestions } from '../../runs/questions.ts';
import { renewSnapshot } from '../../snapshot/expiry.ts';
import { setWakeConditions } from '../../wake/waiting-runs.ts';
import { unlockScope } from '../scope-locks.ts';
import { summaryDoc, plannedUidsDoc } from '../documents.ts';
import { listOnceMore, withoutListing } from '../final-listing.ts';
import { undoTemporaryEdits } from '../temporary-edits.ts';

/** A teardown's last step, however it ended: undo what was temporary, and say truly what happened. */
export async function writeReceipt(
  strict: ActivityContext,
  { request, status, skipListing }: Closing<TeardownRequest>,
): Promise<Ending> {
  const archive = strict.archive.skippingDamaged();
  const context = { ...strict, archive };
  const { id, spec } = request;
  const [journal, plannedUids, found, steps, cancellation, approvals] = await Promise.all([
    Journal.open(archive, id),
    archive.find(plannedUidsDoc(id)),
    archive.find(summaryDoc(id)),
    archive.find(stepsDoc(id)),
    archive.find(cancellationDoc(id)),
    readQuestions(context, id, status.approvals),
  ]);
  const findings: ObservedSummary = found ?? {
    cluster: { name: clusterLabel(spec.cluster) },
    kept: [],
    recreated: [],
    notChecked: [],
    refusals: [],
  };
  if (findings.refusals.length === 0) findings.refusals = status.refusals;
  // Otherwise the step that ended it has just listed everything.
  const interrupted =
    status.state === 'cancelled' || status.state === 'failed' || status.refusals.length > 0;
  const keeps = status.state !== 'completed' && findings.kept.length > 0;
  if (plannedUids && (keeps || (interrupted && journal.ledger.applied().length > 0))) {
    const changed = skipListing
      ? withoutListing(
          journal.ledger,
          findings,
          'It was not listed again, because workers kept crashing.',
        )
      : await listOnceMore(context, spec, { journal, plannedUids }, findings);
    Object.assign(findings, changed);
  }
  findings.notChecked.push(...(await deleteLeftoverJobs(context, spec, journal.ledger)));
  await rememberUnfinishedHooks(context, spec, plannedUids?.hooks ?? [], journal.ledger);
  const endedAt = status.endedAt ?? new Date().toISOString();
  const { undone, notUndone } = await undoTemporaryEdits(context, request, journal, endedAt);

  const cancelledBy = status.state === 'cancelled' ? cancellation?.by : undefined;
  const notRun =
    status.state === 'completed'
      ? hooksNotRun(journal.ledger.hooks, plannedUids?.hooksLeftOut)
      : [];
  const untouched = journal.ledger.seen.size === 0 && findings.kept.length === 0;
  const notFound = untouched ? (await archive.find(planDoc(id)))?.notFound : undefined;
  const outcome =
    notFound && status.state === 'completed'
      ? [notFound.message, ...hooksRunAnyway(journal.ledger.hooks)]
      : [status.message];
  const message = cancelledBy
    ? `It was cancelled by ${cancelledBy}.`
    : [...outcome, ...notRun].join(' ');
  const reached: Ending = notUndone
    ? {
        state: status.state === 'completed' ? 'incomplete' : status.state,
        message: `${message} A temporary change to ${notUndone} could not be undone.`,
      }
    : { state: status.state, message };
  const ending = endingWithDamage(reached, archive.damaged);
  findings.notChecked.push(
    ...archive.damaged.map((damage) => `${damage} This receipt lacks whatever it recorded.`),
  );
  const sources = { request, ending, endedAt, cancelledBy, findings, approvals, undone, notFound };
  await archive.write(
    receiptDoc(id),
    buildReceipt({ ...sources, ledger: journal.ledger, steps: steps ?? [] }),
  );
  if (journal.ledger.saved.size > 0)
    await renewSnapshot(context, id, (await archive.find(snapshotIndexDoc(id)))?.takenAt);
  if (status.approvals.length > 0) await setWakeConditions(context, request);
  if (plannedUids) await unlockScope(context, request, plannedUids);
  return ending;
}
