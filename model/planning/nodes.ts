import { textAt, type KubeObject } from '../kubernetes/object.ts';
import { describe } from '../resource.ts';
import type { Draft } from './draft.ts';
import { edition } from './task.ts';

const BUDGET = 'PodDisruptionBudget.policy';
/** In the order in which they go. */
const AUTOSCALER_TYPES = [
  'NodePool.karpenter.sh',
  'NodeClaim.karpenter.sh',
  'EC2NodeClass.karpenter.k8s.aws',
];

const AUTO_MODE_CLASS = 'NodeClass.eks.amazonaws.com';

/** Karpenter evicts no pod that has one of these, and keeps its node for as long as it runs. */
const NO_EVICTION = ['karpenter.sh/do-not-disrupt', 'karpenter.sh/do-not-evict'];

/** Before a cluster goes, its autoscaler removes its own nodes: last, as controllers run on them. */
export function planNodes(draft: Draft): void {
  if (!draft.env.spec.deleteCluster) return;
  const of = (type: string) =>
    draft.env.inventory.ofType(type).filter((object) => draft.mayGo(object));
  // EKS would make its built-in pools again, and it removes Auto Mode's nodes with the cluster.
  for (const object of [...AUTOSCALER_TYPES, AUTO_MODE_CLASS, 'Node'].flatMap(of))
    if (isOfAutoMode(object)) draft.settled.add(object);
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
  if (layers.flat().length > 0) for (const pod of of('Pod')) allowEviction(pod, draft);
  layers.forEach((layer, index) => {
    for (const task of layer) {
      for (const earlier of layers[index - 1] ?? []) {
        draft.graph.order(earlier, task, `${describe(earlier.target)} makes or uses it.`);
      }
    }
  });
}

/** A pod that was deleted would come back with the annotation, so the annotation goes instead. */
function allowEviction(pod: KubeObject, draft: Draft): void {
  const keys = NO_EVICTION.filter((key) => (pod.annotations[key] ?? 'false') !== 'false');
  const ended = ['Succeeded', 'Failed'].includes(textAt(pod, 'status.phase') ?? '');
  if (keys.length === 0 || pod.deletedAt || ended || !textAt(pod, 'spec.nodeName')) return;
  const reason = 'Karpenter would not evict it, and so could not remove its node.';
  const edit = {
    patch: keys.map((key) => ({
      op: 'remove' as const,
      path: `/metadata/annotations/${key.replace('/', '~1')}`,
    })),
    change: `Remove the annotation ${keys.join(' and ')}.`,
  };
  draft.graph.add(edition(`allow-eviction:${pod.uid}`, pod, 'nodes', reason, edit));
}

function isOfAutoMode(object: KubeObject): boolean {
  const paths = ['spec.nodeClassRef.group', 'spec.template.spec.nodeClassRef.group'];
  return (
    object.type === AUTO_MODE_CLASS ||
    object.labels['eks.amazonaws.com/compute-type'] === 'auto' ||
    paths.some((path) => textAt(object, path) === 'eks.amazonaws.com')
  );
}
