import type { Config } from '../../model/config/config.ts';
import type { Check } from '../../model/doctor.ts';
import { createClouds } from '../providers/clouds.ts';
import { examineArchive } from './archive.ts';
import { examineAccount, examineCloud } from './cloud.ts';
import { Examination } from './examination.ts';
import { examineGuard } from './guard.ts';
import { examineHooks, examineJobs } from './hooks.ts';
import { examineKubernetes } from './kubernetes.ts';
import { examineNearMatches } from './near-matches.ts';
import { examineCodeHost } from './pull-requests.ts';
import { examineWatch } from './watch.ts';

/** The archive, each account, code host and cluster, through the clients that a worker uses. */
export async function examineSystems(config: Config): Promise<Check[]> {
  const clouds = createClouds(config.accounts);
  const subjects = await Promise.all([
    examineArchive(config),
    ...Object.entries(config.accounts).map(([name, one]) => examineAccount(name, one, clouds)),
    ...(config.pullRequests ?? []).map((host) => examineCodeHost(config, host)),
    ...Object.entries(config.clusters).map(async ([name, settings]) => {
      const exam = new Examination(`cluster ${name}`);
      const connect = await examineKubernetes(exam, settings, clouds);
      if (connect) await examineJobs(exam, config, name, connect);
      if (connect && config.guard?.cluster === name)
        await examineGuard(exam, config.guard, connect);
      if (connect) await examineWatch(exam, config, name, connect);
      const listable = await examineCloud(exam, settings, clouds);
      if (connect && listable) {
        await exam.check('ownership tags', 'Run this again.', async (signal) =>
          examineNearMatches(await connect(signal), await clouds.forCluster(settings), signal),
        );
      }
      return exam.checks;
    }),
    ...examineHooks(config),
  ]);
  return subjects.flat();
}
