import type { PruneDecisions } from '../prune-decisions.ts';
import { reaching } from '../graph.ts';
import type { Entry } from '../state.ts';
import { isCluster, isClusterTool, isKubernetesObject } from './catalogue.ts';
import { membersByConnection } from './members.ts';

/** Never removed unasked: Argo CD may run in another cluster, and Flux also keeps files in Git. */
export function doubtClusterTools(entries: Entry[], decisions: PruneDecisions): void {
  const tools = membersByConnection(entries, isClusterTool);
  if (tools.size === 0) return;
  const isClusterGone = entries.some((one) => isCluster(one) && decisions.isGone(one));
  const onGone = reaching(
    entries,
    (one) => decisions.isGone(one) && (isCluster(one) || isKubernetesObject(one)),
  );
  const onOther = reaching(entries, (one) => isCluster(one) && !decisions.isGone(one));
  for (const [provider, members] of tools) {
    if (members.some((one) => onGone.has(one))) {
      decisions.doubt(provider, 'it works through a cluster, and depends on what is gone');
    } else if (isClusterGone && !members.every((one) => onOther.has(one))) {
      decisions.doubt(provider, 'the state does not say which cluster it talks to');
    }
  }
}
