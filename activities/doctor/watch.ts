import type { Config } from '../../model/config/config.ts';
import { ok, warning } from '../../model/doctor.ts';
import { toObject } from '../../model/kubernetes/object.ts';
import { isWatched } from '../../model/stuck/watch.ts';
import { count } from '../../model/text.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { METADATA_LIST, NAMESPACES } from '../kubernetes/paths.ts';
import { pages } from '../kubernetes/pages.ts';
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
    const call = { accept: METADATA_LIST, signal };
    const watched = (await Array.fromAsync(pages(await connect(signal), NAMESPACES, call)))
      .flatMap(({ items }) => items.map((item) => toObject(NAMESPACES, item, false)))
      .filter((namespace) => isWatched(namespace, config, cluster));
    if (watched.length === 0)
      return warning('None is watched at present.', 'Check watch.selector, if some should be.');
    const { length } = watched.filter(({ deletedAt }) => deletedAt);
    return ok(`${count(watched.length, 'namespace')}, with ${length} Terminating.`);
  });
}
