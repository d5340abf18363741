import { describe } from '../resource.ts';
import type { Draft } from './draft.ts';

const BUDGET = 'PodDisruptionBudget.policy';
/** In the order in which they go. */
const AUTOSCALER_TYPES = [
  'NodePool.karpenter.sh',
  'NodeClaim.karpenter.sh',
  'EC2NodeClass.karpenter.k8s.aws',
];

/** Before a cluster goes, its autoscaler removes its own nodes: last, as controllers run on them. */
export function planNodes(draft: Draft): void {
  if (!draft.env.spec.deleteCluster) return;
  const of = (type: string) =>
    draft.env.inventory.ofType(type).filter((object) => draft.mayGo(object));
  for (const budget of of(BUDGET)) {
    draft.remove(
      budget,
      'definitions',
      'It would keep the last pods, and so the nodes, from going.',
    );
  }
  const layers = AUTOSCALER_TYPES.map((type) =>
    of(type).map((object) =>
      draft.remove(object, 'nodes', "The autoscaler's instances would outlive the cluster."),
    ),
  );
  layers.forEach((layer, index) => {
    for (const task of layer) {
      for (const earlier of layers[index - 1] ?? []) {
        draft.graph.order(earlier, task, `${describe(earlier.target)} makes or uses it.`);
      }
    }
  });
}
