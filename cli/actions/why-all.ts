import { BadInput } from '../../model/errors.ts';
import { toReport, type StuckReport } from '../../model/stuck/report.ts';
import { shellWord } from '../draw/parts.ts';
import { drawStuck } from '../draw/stuck.ts';
import { EXIT } from '../exit.ts';
import { announceWait, show } from '../output.ts';
import { withSession } from '../session.ts';
import type { WhyOptions } from './why.ts';

/** It asks the server if one is named and no kubeconfig is, and otherwise reads the cluster itself. */
export async function whyAll(name: string | undefined, options: WhyOptions): Promise<void> {
  if (name !== undefined) throw new BadInput('--all-namespaces: cannot be combined with a name');
  const { context, kubeconfig, config, cluster } = options;
  const hasServer = cluster !== undefined || !!process.env.UNWIND_URL?.trim();
  if (hasServer && (context ?? kubeconfig ?? config) === undefined) {
    return withSession(options, 'read', async ({ api }) => {
      const report = await api.stuck({ cluster }).finally(announceWait('Listing…'));
      print(report, options, cluster === undefined ? '' : ` --cluster ${shellWord(cluster)}`);
    });
  }
  const { openContext } = await import('./why.ts');
  const { listStuck } = await import('../../activities/stuck/list.ts');
  const target = await openContext(options);
  const found = await listStuck(target.api, target.policy).finally(announceWait('Listing…'));
  print(toReport(new Map([[target.context, found]])), options, target.flags);
}

function print(report: StuckReport, options: WhyOptions, flags: string): void {
  show(options, report, () => drawStuck(report, `unwind down --stuck${flags}`));
  if (report.unreachable.length > 0) process.exitCode = EXIT.failed;
}
