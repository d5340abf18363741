import { Context as Activity } from '@temporalio/activity';
import type { RunEvent, RunRequest, RunStatus } from '../../model/run.ts';
import { requestDoc, resultDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { reportEnd } from '../pull-requests/progress.ts';
import { recordDenials } from './denials.ts';

export async function recordResult(
  context: ActivityContext,
  request: RunRequest,
  status: RunStatus,
  events: RunEvent[],
): Promise<void> {
  const { archive } = context;
  await archive.create(requestDoc(request.id), request);
  await recordDenials(archive, request, status.approvals);
  const temporalRunId = Activity.current().info.workflowExecution?.runId;
  await archive.write(resultDoc(request.id), { status: { ...status, temporalRunId }, events });
  await reportEnd(context, request, status);
}
