import { messageOf } from '../../model/errors.ts';
import type { Ledger } from '../../model/execution/ledger.ts';
import { describe } from '../../model/resource.ts';
import type { Spec } from '../../model/spec.ts';
import type { ActivityContext } from '../dependencies.ts';
import { connect } from '../runs/connect.ts';
import { findJob } from './job.ts';
import { deleteAndWait } from './workload.ts';

/** A worker that died cannot have deleted its hook's Job. Returns a line on each that may remain. */
export async function deleteLeftoverJobs(
  context: ActivityContext,
  spec: Spec,
  { hooks }: Ledger,
): Promise<string[]> {
  const notChecked = [];
  for (const { target, memo } of hooks.values()) {
    if (!memo?.job) continue;
    try {
      const api = await connect(context, spec.cluster);
      const job = await findJob(api, memo);
      if (job) await deleteAndWait(api, job, 0);
    } catch (error) {
      const job = `the ${memo.jobKind ?? 'Job'} ${memo.jobNamespace}/${memo.job} of ${describe(target)}`;
      notChecked.push(`Whether ${job} is gone: ${messageOf(error)}`);
    }
  }
  return notChecked;
}
