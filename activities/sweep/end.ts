import { newSweep, summarise } from '../../model/sweep/report.ts';
import type { Sweep, SweepRequest } from '../../model/sweep/sweep.ts';
import type { Announcing, SweptTeardown } from '../../workflows/activities.ts';
import type { ActivityContext } from '../dependencies.ts';
import { deliveriesOf } from '../notify/sinks.ts';
import { sweepListDoc, sweepDoc } from './documents.ts';
import { recordStarts } from './progress.ts';

export async function endSweep(
  context: ActivityContext,
  request: SweepRequest,
  workflowId: string,
  failure?: string,
  teardowns: SweptTeardown[] = [],
): Promise<Announcing> {
  const { config } = context;
  const archive = context.archive.skippingDamaged();
  const { id, dryRun } = request;
  await recordStarts({ ...context, archive }, id, teardowns);
  const sweep = await archive.writeOnce(sweepDoc(id), { ...newSweep(request), workflowId });
  const excess = (await archive.find(sweepListDoc(id)))?.excess;
  const endedAt = sweep.endedAt ?? new Date().toISOString();
  const ending = endingOf(sweep, excess, failure ?? archive.damaged[0]);
  await archive.write(sweepDoc(id), { ...sweep, ...ending, endedAt });
  return dryRun ? {} : deliveriesOf(config, [{ type: 'sweep.ended', id }]);
}

function endingOf(sweep: Sweep, excess?: string, failure?: string) {
  const ending = (state: Sweep['state'], message: string) => ({ state, message });
  const summary = summarise(sweep);
  if (failure) return ending('failed', `It stopped early: ${failure} ${summary}`);
  if (excess) {
    const next = `An approver can run this list with \`unwind sweep --reviewed ${sweep.id}\`.`;
    return ending('refused', `${excess} Nothing was deleted. ${next} ${summary}`);
  }
  const unlisted = sweep.skipped.some(({ kind }) => kind === 'listing');
  return ending(unlisted ? 'failed' : 'completed', summary);
}
