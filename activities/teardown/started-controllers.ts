// A started controller is scaled back when its work is done, or else when its teardown ends. If the
// workflow was terminated, or gave up on a silent cluster, the workers do it afterwards.
import { messageOf } from '../../model/errors.ts';
import { finishedStarts, openStarts } from '../../model/execution/controller-start.ts';
import type { Note } from '../../model/execution/report.ts';
import type { Situation } from '../../model/execution/situation.ts';
import { describe } from '../../model/resource.ts';
import { doc } from '../archive/archive.ts';
import { requestDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { connect } from '../runs/connect.ts';
import { Journal } from '../runs/journal.ts';
import { isStillOpen } from '../runs/open.ts';
import { runningTeardowns } from '../runs/running.ts';
import { undoEdits } from '../runs/undo-edits.ts';
import { hasDeletedCluster } from './temporary-edits.ts';

export const STARTING = 'starting';

/** There from before a teardown's first start until nothing that it started still runs for it. */
export const startingDoc = (runId: string) => doc<true>('starting', `${STARTING}/${runId}`);

/** A failure holds nothing up: the next step tries again, and so does the teardown's end. */
export async function scaleBackFinished(
  api: KubeApi | undefined,
  journal: Journal,
  situation: Situation,
): Promise<Note[]> {
  const acts = finishedStarts(situation);
  if (!api || acts.length === 0) return [];
  const results = await undoEdits(api, journal, acts).catch((error: unknown) =>
    acts.map((act) => ({ act, outcome: 'rejected', message: messageOf(error) })),
  );
  return results.map(({ act: { target }, outcome, message }) =>
    outcome === 'rejected'
      ? { type: 'problem', message: `${describe(target)} could not be scaled back: ${message}` }
      : { type: 'step', message: `${describe(target)} is no longer needed. ${message}` },
  );
}

/** Throws if any could not be scaled back, once it has tried them all. */
export async function scaleBackAbandoned(context: ActivityContext, taskQueue: string) {
  const ids = await context.archive.names(STARTING);
  if (ids.length === 0) return;
  const running = await runningTeardowns(context.temporal, taskQueue);
  const failures: string[] = [];
  for (const id of ids.filter((each) => !running.has(each))) {
    await scaleBackIfEnded(context, id).catch((error: unknown) =>
      failures.push(`${id}: ${messageOf(error)}`),
    );
  }
  if (failures.length > 0) throw new Error(failures.join('\n'));
}

async function scaleBackIfEnded(context: ActivityContext, id: string): Promise<void> {
  if (await isStillOpen(context, id)) return;
  const { archive } = context;
  const journal = await Journal.open(archive.skippingDamaged(), id);
  const acts = openStarts(journal.ledger);
  if (acts.length > 0 && !hasDeletedCluster(journal.ledger)) {
    const { spec } = await archive.read(requestDoc(id));
    const results = await undoEdits(await connect(context, spec.cluster), journal, acts);
    const rejected = results.find(({ outcome }) => outcome === 'rejected');
    if (rejected) throw new Error(`${describe(rejected.act.target)}: ${rejected.message}`);
  }
  await archive.store.delete(startingDoc(id).key);
}
