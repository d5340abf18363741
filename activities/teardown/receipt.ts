import { messageOf } from '../../model/errors.ts';
import { observe } from '../../model/execution/observation.ts';
import { buildReceipt, type Ending, type Findings } from '../../model/execution/receipt.ts';
import { describe } from '../../model/resource.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { clusterLabel } from '../../model/spec.ts';
import type { Closing } from '../../workflows/pass.ts';
import { cancellationDoc, receiptDoc, stepsDoc } from '../archive/documents.ts';
import type { Context } from '../dependencies.ts';
import { connect } from '../runs/connect.ts';
import { Journal } from '../runs/journal.ts';
import { readQuestions } from '../runs/questions.ts';
import { takeBack } from '../runs/take-back.ts';
import { releaseScope } from './claims.ts';
import { findingsDoc, pinsDoc, type Pins } from './documents.ts';
import { look } from './look.ts';

/** A teardown's last act, however it ended: undo what was temporary, and say truly what happened. */
export async function writeReceipt(
  context: Context,
  { request, status }: Closing<TeardownRequest>,
): Promise<Ending> {
  const { archive } = context;
  const { id, spec } = request;
  const [journal, pins, found, steps, cancellation, approvals] = await Promise.all([
    Journal.open(archive, id),
    archive.find(pinsDoc(id)),
    archive.find(findingsDoc(id)),
    archive.find(stepsDoc(id)),
    archive.find(cancellationDoc(id)),
    readQuestions(context, id, status.approvals),
  ]);
  const findings: Findings = found ?? {
    cluster: { name: clusterLabel(spec.cluster) },
    kept: [],
    strangers: [],
    notChecked: [],
    refusals: [],
  };
  if (findings.refusals.length === 0) findings.refusals = status.refusals;
  // Otherwise the pass that ended it has just looked.
  const interrupted =
    status.state === 'cancelled' || status.state === 'failed' || status.refusals.length > 0;
  if (pins && interrupted && journal.ledger.applied().length > 0) {
    findings.notChecked.push(...(await lookOnceMore(context, request, journal, pins)));
  }
  const undone = await undoTemporaryEdits(context, request, journal);

  const cancelledBy = status.state === 'cancelled' ? cancellation?.by : undefined;
  const ending = {
    state: status.state,
    message: cancelledBy ? `It was cancelled by ${cancelledBy}.` : status.message,
  };
  const endedAt = status.endedAt ?? new Date().toISOString();
  const sources = { request, ending, endedAt, cancelledBy, findings, approvals, undone };
  await archive.write(
    receiptDoc(id),
    buildReceipt({ ...sources, ledger: journal.ledger, steps: steps ?? [] }),
  );
  if (pins) await releaseScope(context, request, pins);
  return ending;
}

async function lookOnceMore(
  context: Context,
  { spec }: TeardownRequest,
  journal: Journal,
  pins: Pins,
): Promise<string[]> {
  try {
    const seen = await look(context, spec, { ledger: journal.ledger, pins });
    // Only what is gone: whatever is new was never this teardown's to remove.
    await journal.append({ gone: observe(seen, journal.ledger, Date.now())?.gone });
    return [];
  } catch (error) {
    return [`What became of the last deletions: ${messageOf(error)}`];
  }
}

/** For each temporary edit, by its id, a sentence on whether it still stands. */
async function undoTemporaryEdits(
  context: Context,
  { spec }: TeardownRequest,
  { ledger }: Journal,
): Promise<Map<string, string>> {
  const acts = ledger
    .applied('edit')
    .map(({ act }) => act)
    .filter(({ temporary }) => temporary);
  if (acts.length === 0) return new Map();
  const still = (why?: string) => `This could not be undone (${why}); a restore tries again.`;
  try {
    const results = await takeBack(await connect(context, spec.cluster), acts);
    return new Map(
      results.map(({ act, outcome, message }) => [
        act.id,
        {
          undone: 'This was undone at the end.',
          gone: `${describe(act.target)} is gone since.`,
          rejected: still(message),
        }[outcome],
      ]),
    );
  } catch (error) {
    return new Map(acts.map((act) => [act.id, still(messageOf(error))]));
  }
}
