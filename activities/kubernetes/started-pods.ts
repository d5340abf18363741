// Why a controller that Unwind has started is not ready.
import { isStartedByUnwind } from '../../model/controllers/stopped.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { ailmentOf, podLabelsOf, whyPodIsNotReady } from '../../model/kubernetes/workloads.ts';
import { describe } from '../../model/resource.ts';
import { matchesSelector } from '../../model/selector.ts';
import { hasStatus } from './api.ts';
import { list } from './read.ts';
import type { Reader } from './reader.ts';

/** Records it as the workload's warning. In the inventory, its pods would pass for controllers. */
export async function readStartedPods({ api, inventory }: Reader, workloads: KubeObject[]) {
  const kind = inventory.kinds.find(({ type }) => type === 'Pod');
  const unready = workloads.filter((each) => isStartedByUnwind(each) && ailmentOf(each));
  if (!kind) return;
  for (const workload of new Set(unready)) {
    const pods = await list(api, kind, { namespace: workload.namespace, full: true }).catch(
      (error: unknown) => {
        if (!hasStatus(error, 403)) throw error;
        return [];
      },
    );
    const matchLabels = podLabelsOf(workload);
    const pod = pods.find(
      (each) => !each.deletedAt && matchesSelector(each.labels, { matchLabels }),
    );
    if (!pod) continue;
    const message = `${describe(pod)} ${whyPodIsNotReady(pod)}`;
    inventory.warnings.set(workload.uid, { message, at: inventory.now });
  }
}
