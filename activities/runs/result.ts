import type { RunEvent, RunRequest, RunStatus } from '../../model/run.ts';
import { requestDoc, resultDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';

export async function recordResult(
  { archive }: ActivityContext,
  request: RunRequest,
  status: RunStatus,
  events: RunEvent[],
): Promise<void> {
  await archive.create(requestDoc(request.id), request);
  await archive.write(resultDoc(request.id), { status, events });
}
