import { linkTo, type Event } from '../../model/notify/event.ts';
import type { Delivery } from '../../model/notify/notice.ts';
import type { RunRequest, RunStatus, TeardownRequest } from '../../model/run.ts';
import { named } from '../../model/sweep/candidate.ts';
import { subjectOf } from '../../model/run-subject.ts';
import { STATUS_QUERY } from '../../workflows/contract.ts';
import { workflowIdOf } from '../../workflows/ids.ts';
import { questionDoc, requestDoc, resultDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { sweepDoc, warningsDoc } from '../sweep/documents.ts';
import { openRun } from '../runs/open.ts';

/** What the notice stands for, from the archive. Undefined for an approval that no longer waits. */
export async function eventOf(
  context: ActivityContext,
  { notice, reminder = 0 }: Delivery,
): Promise<Event | undefined> {
  const { archive, config } = context;
  const { id } = notice;
  const version = 1;
  if (notice.type === 'approval.needed') {
    const { type, approvalId } = notice;
    const request = await archive.read(requestDoc(id));
    const approval = (await pendingOf(context, request)).find((one) => one.id === approvalId);
    if (!approval) return undefined;
    const question = await archive.read(questionDoc(id, approvalId));
    const { kind, cause, reason, leaks, deniedBefore, askedAt } = question;
    const { summary } = approval;
    const asked = { approvalId, kind, cause, summary, reason, leaks, deniedBefore, reminder };
    return { version, type, timestamp: askedAt, data: { ...runData(context, request), ...asked } };
  }
  const { type } = notice;
  if (type === 'teardown.ended') {
    const request = (await archive.read(requestDoc(id))) as TeardownRequest;
    const { state, message, endedAt = '' } = (await archive.read(resultDoc(id))).status;
    const ended = { state, message, spec: request.spec, sweepId: request.expired?.sweepId };
    return { version, type, timestamp: endedAt, data: { ...runData(context, request), ...ended } };
  }
  const { workflowId: _workflowId, ...sweep } = await archive.read(sweepDoc(id));
  const url = linkTo(config, 'sweeps', id);
  if (type === 'sweep.ended')
    return { version, type, timestamp: sweep.endedAt ?? '', data: { ...sweep, url } };
  const warnings = await archive.read(warningsDoc(id));
  const environments = warnings.map((one) => ({ ...named(one), expiresAt: one.expiresAt }));
  return { version, type, timestamp: sweep.requestedAt, data: { environments, url } };
}

function runData({ config }: ActivityContext, request: RunRequest) {
  return {
    teardownId: request.id,
    ...subjectOf(request),
    requestedBy: request.requestedBy,
    url: linkTo(config, 'teardowns', request.id),
  };
}

async function pendingOf({ temporal }: ActivityContext, request: RunRequest) {
  // A terminated workflow would go on answering that its approvals are pending.
  if ((await openRun(temporal, request))?.id !== request.id) return [];
  const handle = temporal.workflow.getHandle(workflowIdOf(request));
  const { id, approvals } = await handle.query<RunStatus>(STATUS_QUERY);
  return approvals.filter(({ state }) => state === 'pending' && id === request.id);
}
