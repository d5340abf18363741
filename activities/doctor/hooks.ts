import { constants } from 'node:fs';
import { access, stat } from 'node:fs/promises';
import { delimiter, resolve } from 'node:path';
import type { Config } from '../../model/config/config.ts';
import type { HookSettings } from '../../model/config/hooks.ts';
import { failed, ok, unchecked, type Check, type Finding } from '../../model/doctor.ts';
import { messageOf } from '../../model/errors.ts';
import { jobManifest, jobPrefix } from '../../model/hooks/job-manifest.ts';
import { mask } from '../../model/hooks/masking.ts';
import { fillInValues, hasPlaceholder } from '../../model/hooks/placeholders.ts';
import { secretsOf } from '../../model/hooks/secrets.ts';
import { matchesPattern } from '../../model/text.ts';
import { JOBS } from '../hooks/job.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { collectionPath } from '../kubernetes/paths.ts';
import { Examination } from './examination.ts';

/** No hook is run. */
export function examineHooks(config: Config): Promise<Check[]>[] {
  return config.hooks.map(async (hook) => {
    const exam = new Examination(`hook ${hook.name}`);
    if (hook.command) exam.note('command', await findProgram(hook, config.source?.folder ?? '.'));
    if (hook.http)
      exam.note('http', unchecked('Only calling it would test it.', 'Tear down a test preview.'));
    return exam.checks;
  });
}

async function findProgram({ command = [], env }: HookSettings, folder: string): Promise<Finding> {
  const [program = ''] = command;
  if (hasPlaceholder(program))
    return unchecked(`${program} depends on the environment.`, 'Tear down a test preview.');
  const places = program.includes('/')
    ? ['']
    : (env.PATH ?? process.env.PATH ?? '').split(delimiter);
  for (const path of places.map((place) => resolve(folder, place, program))) {
    const runnable = await access(path, constants.X_OK).then(
      async () => (await stat(path)).isFile(),
      () => false,
    );
    if (runnable) return ok(`${path} can be run.`);
  }
  return failed(
    `${program} is not an executable file ${program.includes('/') ? `in ${folder}` : 'on PATH'}.`,
    "Install it in the workers' image, and run this in a worker's pod.",
  );
}

/** A dry run shows both whether the Job is valid and whether Unwind may create it. */
export async function examineJobs(
  exam: Examination,
  config: Config,
  cluster: string,
  connect: (signal: AbortSignal) => Promise<KubeApi>,
): Promise<void> {
  for (const { name, job, namespace: wanted, clusters = ['*'] } of config.hooks) {
    if (!job || !clusters.some((pattern) => matchesPattern(cluster, pattern))) continue;
    const namespace = wanted && !hasPlaceholder(wanted) ? wanted : 'default';
    const fix = 'Correct the job, or let this identity create jobs.';
    await exam.check(`Job of the hook ${name}`, fix, async (signal) => {
      const spec = fillInValues(job, { name: 'example', cluster });
      const body = jobManifest(
        { name: `${jobPrefix(name)}test`, hook: name, timeoutMs: 0 },
        spec,
        {},
      );
      const query = { dryRun: 'All', fieldValidation: 'Strict' };
      const api = await connect(signal);
      return api.call(collectionPath({ ...JOBS, namespace }), { method: 'POST', query, body }).then(
        () => ok(`A dry run in the namespace ${namespace} was accepted.`),
        (error: unknown) => failed(mask(messageOf(error), secretsOf(config)), fix),
      );
    });
  }
}
