import pLimit from 'p-limit';
import { kindOfId, timeOfId } from '../../model/ids.ts';
import { doc, type Archive } from '../archive/archive.ts';
import { ASKING, PLANS, requestDoc, REQUESTS, resultDoc } from '../archive/documents.ts';
import { requestInTemporal } from '../archive/requests.ts';
import type { Dependencies } from '../dependencies.ts';
import {
  commentDoc,
  statusDoc,
  statusesFolder,
  teardownPullRequestsDoc,
} from '../pull-requests/documents.ts';
import { teardownIds } from '../report/summarise.ts';
import { isStillOpen } from '../runs/open.ts';
import { INDEXES } from '../snapshot/parts.ts';
import { WAITING } from '../wake/waiting-runs.ts';

const PRUNING = 'pruning';

/** There while a run's records are being removed, so that another worker can finish that. */
const pruningDoc = (runId: string) => doc<true>('pruning', `${PRUNING}/${runId}`);

export const isOlder = (id: string, cutoff: number) =>
  !!kindOfId(id) && Date.parse(timeOfId(id)) < cutoff;

/** The runs that ended before the cutoff, other than those that are needed. */
export async function dueRuns(context: Dependencies, cutoff: number, needed: Set<string>) {
  const all = (await teardownIds(context.archive)).union(
    new Set(await context.archive.names(REQUESTS)),
  );
  const old = [...all].filter((id) => isOlder(id, cutoff) && !needed.has(id));
  const due = await pLimit(8).map(old, (id) => endedBefore(context, id, cutoff));
  return new Set(old.filter((_, index) => due[index]));
}

async function endedBefore(context: Dependencies, id: string, cutoff: number): Promise<boolean> {
  const archive = context.archive.skippingDamaged();
  const [result] = await Promise.all([archive.find(resultDoc(id)), archive.find(requestDoc(id))]);
  if (archive.hasSkippedNewer) return false;
  if (result) return Date.parse(result.status.endedAt ?? timeOfId(id)) < cutoff;
  // Nothing says when it ended. Temporal's index may lag, so the workflow is asked for too.
  return !(await requestInTemporal(context.temporal, id)) && !(await isStillOpen(context, id));
}

/** For folders whose documents are named `ID` or `ID.SOMETHING`. */
export async function keysById({ store }: Archive, folders: string[]) {
  const keys = await Promise.all(folders.map((folder) => store.list(`${folder}/`)));
  return Map.groupBy(keys.flat(), (key) => key.split(/[/.]/)[1] ?? '');
}

/** Removes these runs' records, and those of any run whose removal was cut short. */
export async function removeRuns(archive: Archive, ids: Set<string>, signal?: AbortSignal) {
  const all = ids.union(new Set((await archive.names(PRUNING)).filter(kindOfId)));
  if (all.size === 0) return;
  const byRun = await keysById(archive, [PLANS, ASKING, WAITING]);
  await pLimit(4).map(all, async (id) => {
    signal?.throwIfAborted();
    await archive.write(pruningDoc(id), true);
    // First, so that no list shows a run that has only half of its records.
    await archive.store.delete(requestDoc(id).key);
    for (const key of byRun.get(id) ?? []) await archive.store.delete(key);
    await removeFromPullRequests(archive.skippingDamaged(), id);
    await archive.store.deleteFolder(`${INDEXES}/${id}`);
    await archive.store.deleteFolder(`runs/${id}`);
    await archive.store.delete(pruningDoc(id).key);
  });
}

/** The comment itself stays. A later teardown finds it again by its author. */
async function removeFromPullRequests(archive: Archive, teardownId: string): Promise<void> {
  for (const url of (await archive.find(teardownPullRequestsDoc(teardownId)))?.urls ?? []) {
    for (const name of await archive.names(statusesFolder(url))) {
      const status = statusDoc(url, name);
      if ((await archive.find(status))?.teardownId === teardownId)
        await archive.store.delete(status.key);
    }
    if ((await archive.names(statusesFolder(url))).length === 0)
      await archive.store.delete(commentDoc(url).key);
  }
}
