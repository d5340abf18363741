import { randomBytes } from 'node:crypto';
import type { JobRun } from '../../model/hooks/configured.ts';
import { HookFailure } from '../../model/hooks/hook.ts';
import { jobManifest, jobPrefix } from '../../model/hooks/job-manifest.ts';
import { describe } from '../../model/resource.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { get } from '../kubernetes/read.ts';
import { teardownVariables, type Attempt } from './attempt.ts';
import { createObject, deleteAndWait, waitForCompletion, type Created } from './workload.ts';

export const JOBS = {
  type: 'Job.batch',
  kind: 'Job',
  group: 'batch',
  apiVersion: 'batch/v1',
  plural: 'jobs',
  namespaced: true,
};
const PODS = { ...JOBS, type: 'Pod', kind: 'Pod', group: '', apiVersion: 'v1', plural: 'pods' };

/** It waits on for the Job of an interrupted attempt, and deletes the Job once it has a result. */
export async function runJob(run: JobRun, attempt: Attempt): Promise<void> {
  const { api } = attempt.seen;
  if (!api) throw new HookFailure('Its Job needs the cluster, which is gone.');
  const earlier = await findJob(api, attempt.memo);
  const resumes = attempt.interrupted && earlier?.uid === attempt.memo.jobUid;
  if (earlier && !resumes && !(await deleteAndWait(api, earlier)))
    throw new HookFailure(`${describe(earlier)}, of the attempt before, has not stopped.`);

  const job = earlier && resumes ? earlier : await createJob(api, run, attempt);
  try {
    await waitForCompletion(api, job, attempt.signal);
  } finally {
    // After an interruption, the next worker waits on for it, or the teardown's last step deletes it.
    const gone =
      !attempt.context.signal.aborted && (await deleteAndWait(api, job).catch(() => false));
    if (gone) await attempt.remember({ job: '' });
  }
}

async function createJob(api: KubeApi, run: JobRun, attempt: Attempt): Promise<Created> {
  const { hook } = attempt;
  const { namespace } = run;
  // Nobody can make a Job of this name beforehand, and pass off its result as the hook's.
  const name = `${jobPrefix(hook.target.name)}${randomBytes(5).toString('hex')}`;
  await attempt.remember({ job: name, jobNamespace: namespace, jobUid: '' });
  const manifest = jobManifest(
    { name, hook: hook.target.name, timeoutMs: hook.timeoutMs },
    run.spec,
    { ...run.env, ...teardownVariables(attempt) },
  );
  const job = await createObject(api, { ...JOBS, namespace }, manifest);
  await attempt.remember({ jobUid: job.uid });
  return job;
}

/** The Job, or a chart's bare Pod, that a hook's memo names, if it is still there. */
export async function findJob(
  api: KubeApi,
  { job: name, jobNamespace: namespace, jobKind, jobUid }: Record<string, string> = {},
): Promise<Created | undefined> {
  const kind = jobKind === 'Pod' ? PODS : JOBS;
  const found = name ? await get(api, { ...kind, namespace, name }) : undefined;
  return found && (!jobUid || found.uid === jobUid) ? found : undefined;
}
