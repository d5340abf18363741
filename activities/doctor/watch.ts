import type { Config } from '../../model/config/config.ts';
import { ok, warning } from '../../model/doctor.ts';
import { isWatched } from '../../model/stuck/watch.ts';
import { count } from '../../model/text.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { NAMESPACES } from '../kubernetes/paths.ts';
import { list } from '../kubernetes/read.ts';
import type { Examination } from './examination.ts';

/** A mistyped selector would adopt nothing, and nothing else would say so. */
export async function examineWatch(
  exam: Examination,
  config: Config,
  cluster: string,
  connect: (signal: AbortSignal) => Promise<KubeApi>,
): Promise<void> {
  if (!config.watch?.clusters.includes(cluster)) return;
  await exam.check('watched namespaces', 'Allow list and watch on namespaces.', async (signal) => {
    const namespaces = await list(await connect(signal), NAMESPACES);
    const watched = namespaces.filter((namespace) => isWatched(namespace, config, cluster));
    if (watched.length === 0)
      return warning('None is watched at present.', 'Check watch.selector, if some should be.');
    const { length } = watched.filter(({ deletedAt }) => deletedAt);
    return ok(`${count(watched.length, 'namespace')}, with ${length} Terminating.`);
  });
}
