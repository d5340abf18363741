// Temporal's index lags behind its workflows. So each pending approval that a status has shown gets
// an entry in the archive, which every API server reads in one listing. An entry only tells a server
// to ask again, so one that cannot be written fails no request.
import { doc } from '../../activities/archive/archive.ts';
import { ASKING } from '../../activities/archive/documents.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { RunStatus } from '../../model/run.ts';
import type { ApiContext } from './context.ts';
import { statusCache } from './cache.ts';

const entryDoc = (runId: string, approvalId: string) =>
  doc<true>('asking', `${ASKING}/${runId}.${approvalId}`);

/** From this to twice this, so that runs seen together do not all come due together. */
const FRESH_MS = 30_000;
export const freshFromNow = () => Date.now() + FRESH_MS * (1 + Math.random());

export function pendingIds(status: RunStatus | undefined): string[] {
  return status?.approvals.filter(({ state }) => state === 'pending').map(({ id }) => id) ?? [];
}

/** The ids of the approvals that have an entry, by run. */
export async function readApprovalIndex({ archive }: ApiContext): Promise<Map<string, string[]>> {
  const approvalIndex = new Map<string, string[]>();
  for (const name of await archive.names(ASKING)) {
    const [, runId, approvalId] = /^([^.]+)\.(.+)$/.exec(name) ?? [];
    if (runId && approvalId)
      approvalIndex.set(runId, [...(approvalIndex.get(runId) ?? []), approvalId]);
  }
  return approvalIndex;
}

/** Called before a status is shown to anyone. */
export async function remember(context: ApiContext, status: RunStatus): Promise<void> {
  const before = pendingIds(statusCache(context).get(status.id)?.status);
  const added = pendingIds(status).filter((id) => !before.includes(id));
  await Promise.allSettled(added.map((id) => context.archive.write(entryDoc(status.id, id), true)));
  await removeSettled(context, status, before);
  statusCache(context).set(status.id, { status, freshUntil: freshFromNow() });
}

/** For a run that ended with no result. That end is not remembered, since Temporal can reset it. */
export async function forget(context: ApiContext, ended: RunStatus): Promise<void> {
  await removeSettled(context, ended, pendingIds(statusCache(context).get(ended.id)?.status));
  statusCache(context).delete(ended.id);
}

/** An entry that the status does not mention is newer than it, and stays. */
export async function removeSettled({ archive }: ApiContext, status: RunStatus, entries: string[]) {
  const isSettled = (id: string) =>
    hasEnded(status.state) ||
    status.approvals.some((one) => one.id === id && one.state !== 'pending');
  await Promise.allSettled(
    entries.filter(isSettled).map((id) => archive.store.delete(entryDoc(status.id, id).key)),
  );
}

/** Without its entry, no server goes on listing the approval from memory. */
export async function rememberDecided({ archive }: ApiContext, runId: string, approvalId: string) {
  await archive.store.delete(entryDoc(runId, approvalId).key).catch(() => {});
}
