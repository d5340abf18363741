// Makes a teardown's summary from its records, whichever of them can still be read.
import { toApproval, type Approval } from '../../model/approval.ts';
import { Ledger } from '../../model/execution/ledger.ts';
import { idPrefix, kindOfId, timeOfId } from '../../model/ids.ts';
import { summaryOf, type TeardownSummary, type Work } from '../../model/report/summary.ts';
import { isInCloud, workInJournal, workInReceipt } from '../../model/report/work.ts';
import type { RunRequest } from '../../model/run.ts';
import type { Archive } from '../archive/archive.ts';
import {
  PLANS,
  questionDoc,
  questionsFolder,
  receiptDoc,
  requestDoc,
  REQUESTS,
  resultDoc,
} from '../archive/documents.ts';
import { Journal } from '../runs/journal.ts';
import { readQuestions } from '../runs/questions.ts';
import { adoptionDoc, ADOPTIONS } from '../stuck/documents.ts';

/** The teardowns that have records. A plan stands for one whose request has been lost. */
export async function teardownIds(archive: Archive): Promise<Set<string>> {
  const prefix = idPrefix('teardown');
  const names = await Promise.all([REQUESTS, PLANS].map((it) => archive.names(it, { prefix })));
  return new Set(names.flat().filter(kindOfId));
}

export const hasResult = async ({ store }: Archive, id: string) =>
  !!(await store.get(resultDoc(id).key));

export interface Summarised {
  summary: TeardownSummary;
  /** It has a result and nothing is damaged, so the summary can never change. */
  isFinal: boolean;
  /** A later release wrote one of its documents, and can read it. */
  needsNewerRelease: boolean;
}

/** Takes the teardown to have ended. Without a result or a receipt, it counts as failed. */
export async function summarise(strict: Archive, id: string): Promise<Summarised> {
  const archive = strict.skippingDamaged();
  const [stored, result] = await Promise.all([
    archive.readOrSkip(requestDoc(id)),
    archive.find(resultDoc(id)),
  ]);
  const receipt = await (result
    ? archive.readOrSkip(receiptDoc(id))
    : archive.find(receiptDoc(id)));
  const request = stored?.kind === 'teardown' ? stored : receipt;
  const needsJournal = !receipt || receipt.deleted.some(isInCloud);
  const ledger = needsJournal ? (await Journal.open(archive, id)).ledger : new Ledger();

  const ending = result?.status ?? receipt;
  const approvals =
    receipt?.approvals ??
    (result
      ? (await readQuestions({ archive }, id, result.status.approvals)).map(
          ({ question, status }) => toApproval(question, status),
        )
      : await unsettledQuestions(archive, id, ledger));
  const work = receipt ? workInReceipt(receipt, ledger) : workInJournal(ledger, approvals);
  const requestedAt = request?.requestedAt ?? timeOfId(id);
  const summary = summaryOf({
    id,
    request,
    requestedAt: Number.isNaN(Date.parse(requestedAt)) ? timeOfId(id) : requestedAt,
    state: ending?.state ?? 'failed',
    endedAt: ending?.endedAt,
    work: await withoutEarlierAdoptions(archive, stored, work),
    approvals,
    events: result?.events ?? [],
    waitedUntil: Date.parse(ending?.endedAt ?? '') || 0,
    gaps: gapsOf(id, archive.damaged, { ended: !!ending, receipt: !!receipt }),
  });
  return {
    summary,
    isFinal: !!result && archive.damaged.length === 0,
    needsNewerRelease: archive.hasSkippedNewer,
  };
}

/** The decisions went with the workflow. The journal still shows which approvals were used. */
async function unsettledQuestions(archive: Archive, id: string, ledger: Ledger) {
  const used = new Set(ledger.applied().map(({ act }) => act.approvalId));
  const names = await archive.names(questionsFolder(id));
  const questions = await Promise.all(names.map((name) => archive.find(questionDoc(id, name))));
  return questions.flatMap((question): Approval[] =>
    question ? [{ ...question, state: used.has(question.id) ? 'approved' : 'void' }] : [],
  );
}

function gapsOf(id: string, damaged: string[], has: { ended: boolean; receipt: boolean }) {
  const source = has.receipt ? 'its other records' : 'its journal';
  const failed = has.ended ? '' : ' as failed,';
  const counted = `${id} is counted${failed} from ${source}, so its figures may be too low.`;
  if (damaged.length > 0) return [`${damaged.slice(0, 3).join(' ')} The teardown ${counted}`];
  return has.ended ? [] : [`A workflow ended with no result. The teardown ${counted}`];
}

/**
 * Each adoption of a namespace starts from the same record of its cloud resources, so a later one
 * finds gone, and lists again, what an earlier one deleted.
 */
async function withoutEarlierAdoptions(
  archive: Archive,
  request: RunRequest | undefined,
  work: Work,
): Promise<Work> {
  if (request?.kind !== 'teardown' || !request.watched || !work.deleted.some(isInCloud))
    return work;
  const counted = new Set<string>();
  for (const name of await archive.names(ADOPTIONS, { prefix: `${request.watched.uid}.` })) {
    const other = await archive.find(adoptionDoc(name));
    // An earlier id sorts later.
    if (!other || other.id <= request.id) continue;
    for (const uid of (await Journal.open(archive, other.id)).ledger.gone) counted.add(uid);
  }
  const isNew = ({ uid }: { uid: string }) => !counted.has(uid);
  return { ...work, deleted: work.deleted.filter(isNew), cleanedUp: work.cleanedUp.filter(isNew) };
}
