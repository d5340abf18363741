import { createHash } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/activity';
import type { ApprovalStatus } from '../../model/approval.ts';
import { Approvals, summarise, type Ask, type Asked } from '../../model/execution/approvals.ts';
import type { RunRequest } from '../../model/run.ts';
import { DECISION_ERRORS } from '../../workflows/contract.ts';
import { questionDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { earlierDenial } from './denials.ts';

export async function readQuestions(
  { archive }: Pick<ActivityContext, 'archive'>,
  runId: string,
  statuses: ApprovalStatus[],
): Promise<Asked[]> {
  const asked = await Promise.all(
    statuses.map(async (status) => {
      const question = await archive.readOrSkip(questionDoc(runId, status.id));
      return question ? [{ status, question }] : [];
    }),
  );
  return asked.flat();
}

/** Nothing is forced on the workflow's word alone: each approval's signature is checked here. */
export async function loadApprovals(
  context: ActivityContext,
  runId: string,
  statuses: ApprovalStatus[],
): Promise<Approvals> {
  const all = await readQuestions(context, runId, statuses);
  for (const { question, status } of all.filter((asked) => asked.status.state === 'approved')) {
    const { decision } = status;
    if (
      decision?.decision !== 'approve' ||
      !(await context.signer.verify(runId, question, decision))
    ) {
      throw ApplicationFailure.nonRetryable(
        `Approval ${status.id} does not carry the API's signature. Do the API and the workers share one signingKey?`,
        DECISION_ERRORS.forged,
      );
    }
  }
  return new Approvals(all);
}

/** Stores the questions. A repeated activity finds its own again, as ids follow from content. */
export function raise(
  { archive }: ActivityContext,
  request: RunRequest,
  asks: Ask[],
  earlier: Approvals,
): Promise<ApprovalStatus[]> {
  const runId = request.id;
  return Promise.all(
    asks.map(async (ask): Promise<ApprovalStatus> => {
      const digest = createHash('sha256').update(JSON.stringify([runId, earlier.all.length, ask]));
      const id = `ap-${digest.digest('hex').slice(0, 10)}`;
      await archive.writeOnce(questionDoc(runId, id), {
        id,
        ...ask,
        askedAt: new Date().toISOString(),
        deniedBefore: await earlierDenial(archive, request, ask),
      });
      return { id, kind: ask.kind, state: 'pending', summary: summarise(ask) };
    }),
  );
}
