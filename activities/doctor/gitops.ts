import type { ClusterSettings } from '../../model/config/clusters.ts';
import { ok, warning } from '../../model/doctor.ts';
import { listOf } from '../../model/text.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { NAMESPACES } from '../kubernetes/paths.ts';
import { list } from '../kubernetes/read.ts';
import type { Examination } from './examination.ts';

/** A misspelt namespace would show only as an approval for each pull request. */
export async function examineGitOps(exam: Examination, api: KubeApi, { gitops }: ClusterSettings) {
  if (!gitops?.namespaces.length) return;
  await exam.check('gitops.namespaces', 'Allow list on namespaces.', async () => {
    const existing = new Set((await list(api, NAMESPACES)).map(({ name }) => name));
    const missing = gitops.namespaces.filter((name) => !existing.has(name));
    return missing.length === 0
      ? ok(
          `A manager in ${listOf(gitops.namespaces)} that deploys only into an environment goes with it.`,
        )
      : warning(
          `This cluster has no namespace ${listOf(missing)}.`,
          'List the namespaces that hold the Argo CD Applications or the Flux objects.',
        );
  });
}
