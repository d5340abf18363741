// Temporal's index lags behind its workflows. So each pending approval that a status has shown
// gets a mark in the archive, which every API server reads in one listing. These only
// make an inbox current sooner, so an archive that cannot be written fails no request here.
import { doc } from '../../activities/archive/archive.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { RunStatus } from '../../model/run.ts';
import type { ApiContext } from './context.ts';
import { seenBy } from './memory.ts';

const ASKING = 'asking';
const markDoc = (runId: string, approvalId: string) =>
  doc<true>('asking', `${ASKING}/${runId}.${approvalId}`);

/** From this to twice this, so that runs seen together do not all come due together. */
const TRUST_MS = 30_000;
export const trustFromNow = () => Date.now() + TRUST_MS * (1 + Math.random());

export function pendingIds(status: RunStatus | undefined): string[] {
  return status?.approvals.filter(({ state }) => state === 'pending').map(({ id }) => id) ?? [];
}

/** The marked approvals' ids, by run. */
export async function readMarks({ archive }: ApiContext): Promise<Map<string, string[]>> {
  const marks = new Map<string, string[]>();
  for (const name of await archive.names(ASKING)) {
    const [, runId, approvalId] = /^([^.]+)\.(.+)$/.exec(name) ?? [];
    if (runId && approvalId) marks.set(runId, [...(marks.get(runId) ?? []), approvalId]);
  }
  return marks;
}

/** Called before a status is shown to anyone. */
export async function remember(context: ApiContext, status: RunStatus): Promise<void> {
  const before = pendingIds(seenBy(context).get(status.id)?.status);
  const added = pendingIds(status).filter((id) => !before.includes(id));
  await Promise.allSettled(added.map((id) => context.archive.write(markDoc(status.id, id), true)));
  await unmarkSettled(context, status, before);
  seenBy(context).set(status.id, { status, trustedUntil: trustFromNow() });
}

/** For a run that ended with no result. That end is not remembered, since Temporal can reset it. */
export async function forget(context: ApiContext, ended: RunStatus): Promise<void> {
  await unmarkSettled(context, ended, pendingIds(seenBy(context).get(ended.id)?.status));
  seenBy(context).delete(ended.id);
}

/** A mark that the status knows nothing of is newer than it, and stays. */
export async function unmarkSettled({ archive }: ApiContext, status: RunStatus, marked: string[]) {
  const isSettled = (id: string) =>
    hasEnded(status.state) ||
    status.approvals.some((one) => one.id === id && one.state !== 'pending');
  await Promise.allSettled(
    marked.filter(isSettled).map((id) => archive.store.delete(markDoc(status.id, id).key)),
  );
}

/** Without its mark, no server goes on listing the approval from memory. */
export async function rememberDecided({ archive }: ApiContext, runId: string, approvalId: string) {
  await archive.store.delete(markDoc(runId, approvalId).key).catch(() => {});
}
