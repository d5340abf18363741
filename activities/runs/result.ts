import type { RunEvent, RunRequest, RunStatus } from '../../model/run.ts';
import { requestDoc, resultDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { reportEnd } from '../pull-requests/progress.ts';

export async function recordResult(
  context: ActivityContext,
  request: RunRequest,
  status: RunStatus,
  events: RunEvent[],
): Promise<void> {
  const { archive } = context;
  await archive.create(requestDoc(request.id), request);
  await archive.write(resultDoc(request.id), { status, events });
  await reportEnd(context, request, status);
}
