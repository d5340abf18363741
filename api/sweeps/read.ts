import {
  findStoredSweep,
  newestSweeps,
  type StoredSweep,
} from '../../activities/sweep/documents.ts';
import { kindOfId } from '../../model/ids.ts';
import { InvalidFields } from '../../model/input/check.ts';
import type { Sweep } from '../../model/sweep/sweep.ts';
import type { ApiContext } from '../runs/context.ts';
import { isOpen, latestExecution } from '../runs/workflow.ts';
import type { Page } from '../schemas.ts';

export async function findSweep(context: ApiContext, id: string): Promise<Sweep | undefined> {
  const stored = kindOfId(id) === 'sweep' ? await findStoredSweep(context.archive, id) : undefined;
  return stored && current(context, stored);
}

export async function listSweeps(
  context: ApiContext,
  { limit, after }: { limit: number; after?: string },
): Promise<Page<Sweep>> {
  if (after !== undefined && kindOfId(after) !== 'sweep') {
    throw new InvalidFields([{ field: 'after', message: "must be an earlier page's next" }]);
  }
  const stored = await newestSweeps(context.archive, { after, limit: limit + 1 });
  const items = await Promise.all(stored.slice(0, limit).map((one) => current(context, one)));
  return { items, next: stored.length > limit ? (items.at(-1)?.id ?? null) : null };
}

/** A sweep whose workflow was terminated never wrote its end. */
async function current(context: ApiContext, stored: StoredSweep): Promise<Sweep> {
  if (stored.state !== 'running') return stored;
  const execution = await latestExecution(context, stored.workflowId);
  if (execution && isOpen(execution)) return stored;
  const latest = (await findStoredSweep(context.archive, stored.id)) ?? stored;
  if (latest.state !== 'running') return latest;
  const message = 'Its workflow ended with no result. The teardowns that it started go on.';
  return { ...latest, state: 'failed', message, endedAt: execution?.closeTime?.toISOString() };
}
