import type { ActResult } from '../../model/execution/ledger.ts';
import type { Action } from '../../model/execution/next-actions.ts';
import { actNotes, type Note } from '../../model/execution/report.ts';
import { allowDelete, allowDeleteId, overrulesGuard } from '../../model/guard/teardowns.ts';
import { identify } from '../../model/resource.ts';
import type { ActivityContext } from '../dependencies.ts';
import { perform, type Write } from '../runs/perform.ts';
import { refreshSnapshot, takeSnapshot } from '../snapshot/take.ts';
import { requireDeletable } from './deletion-check.ts';
import type { ObservedState } from './observe.ts';
import { startingDoc } from './started-controllers.ts';
import type { TeardownState } from './state.ts';
import { requireStillExpired } from './still-expired.ts';

/** Extends the snapshot, then journals and sends the actions. `seen` must be this activity's own listing. */
export async function execute(
  context: ActivityContext,
  teardown: TeardownState,
  seen: ObservedState,
  actions: Action[],
): Promise<{ results: ActResult[]; notes: Note[] }> {
  const { request, journal } = teardown;
  if (actions.length === 0) {
    await refreshSnapshot(context, teardown, seen);
    return { notes: [], results: [] };
  }
  const saved = await prepareToWrite(context, teardown, seen);
  const writes = actions.map((action) => writeFor(action, seen, request.id));
  if (writes.some((write) => write.request.type === 'start'))
    await context.archive.write(startingDoc(request.id), true);
  const annotated = await getPastGuard(context, teardown, seen, writes);
  const results = await perform(context, request.id, journal, writes);
  const acts = writes.map(({ act }) => act);
  return { results, notes: [...saved, ...annotated, ...actNotes(acts, results)] };
}

/** If an annotation fails, its deletion is refused again, and is retried like any other. */
async function getPastGuard(
  context: ActivityContext,
  { request: { id: runId }, journal }: TeardownState,
  { env }: ObservedState,
  writes: Write[],
): Promise<Note[]> {
  const edits = writes.flatMap(({ act: { id, target }, request }): Write[] => {
    if (request.type !== 'delete') return [];
    const { api, object } = request;
    if (!overrulesGuard(object, journal.ledger.acts.get(id), env)) return [];
    const { patch, ...described } = allowDelete(object);
    return [
      {
        act: { id: allowDeleteId(object), type: 'edit', target, ...described },
        request: { type: 'patch', api, object, patch },
      },
    ];
  });
  const acts = edits.map(({ act }) => act);
  return actNotes(acts, await perform(context, runId, journal, edits));
}

/** Throws if the teardown may no longer go ahead, and extends the snapshot. */
export async function prepareToWrite(
  context: ActivityContext,
  teardown: TeardownState,
  seen: ObservedState,
): Promise<Note[]> {
  await requireDeletable(teardown, seen);
  const saved = await takeSnapshot(context, teardown, seen);
  // Last, since a webhook can keep a dry run waiting while someone extends the expiry.
  const { request, journal, approvals } = teardown;
  await requireStillExpired(context, request, journal, seen.plannedUids, approvals);
  return saved;
}

/** Turns an action into its journal record and its request. */
function writeFor(
  { id, task, finalizer, approvalId }: Action,
  { api, cloud, env }: ObservedState,
  runId: string,
): Write {
  const { work, contents = [] } = task;
  const act = { id, target: identify(task.target), approvalId };
  if (work.type === 'cloud') {
    const edits = work.finding.decision === 'edit';
    return {
      act: { ...act, type: edits ? 'edit' : 'delete', change: edits ? task.reason : undefined },
      request: { type: 'cloud', cloud, finding: work.finding },
    };
  }
  if (work.type === 'hook') throw new Error(`${id} is a hook, which only the step runHook may run`);
  if (!api) throw new Error(`${id} needs a cluster, and there is none`);
  const { object } = work;
  if (finalizer) {
    return {
      act: { ...act, type: 'force', finalizer },
      request: { type: 'remove-finalizer', api, object, finalizer },
    };
  }
  if (work.type === 'force-delete')
    return { act: { ...act, type: 'force' }, request: { ...work, api } };
  if (work.type === 'start') {
    const undo = { type: 'scale-back' as const, runId };
    return {
      act: { ...act, type: 'edit', change: task.reason, undo, temporary: true },
      request: { ...work, api, runId },
    };
  }
  if (work.type === 'edit') {
    const { patch, ...described } = work.edit;
    return {
      act: { ...act, type: 'edit', ...described },
      request: { type: 'patch', api, object, patch },
    };
  }
  return {
    act: { ...act, type: 'delete' },
    request: { ...work, api, contents, inventory: env.inventory },
  };
}
