// What goes once the controllers are done: webhooks, namespaces, volumes, shared objects, CRDs.
import { API_SERVICE, CRD, WEBHOOK_TYPES } from '../kubernetes/kinds.ts';
import { textAt, type KubeObject } from '../kubernetes/object.ts';
import { claimRefOf } from '../kubernetes/volumes.ts';
import { describe } from '../resource.ts';
import type { Draft } from './draft.ts';
import { hasProvisionerInside } from './finalizer-order.ts';
import { usersOf } from './evidence/class-users.ts';

/** Only these keep a volume until its disk has been deleted. An attacher's finalizer does not. */
const PROVISIONER_FINALIZERS = [
  'external-provisioner.volume.kubernetes.io/finalizer',
  'kubernetes.io/pv-controller',
];

export function planRemoval(draft: Draft): void {
  const { env } = draft;
  const candidates = draft.candidates;
  if (!env.removesEverything) return;

  const byNamespace = Map.groupBy(candidates, ({ namespace }) => namespace);
  const shared = byNamespace.get(undefined) ?? [];
  for (const object of shared) {
    if (object.type === 'Namespace') {
      draft.remove(object, 'namespaces', 'It takes its plain objects with it.');
    } else if (object.type === API_SERVICE || WEBHOOK_TYPES.includes(object.type)) {
      draft.remove(
        object,
        'unhook',
        'It goes before its backend, so that it never blocks the cluster.',
      );
    } else if (object.type === CRD) {
      draft.remove(object, 'definitions', 'No instance of it is left outside the environment.');
    } else {
      draft.remove(
        object,
        'shared',
        "It is the environment's, and nothing outside is known to use it.",
      );
    }
  }
  for (const object of shared) {
    for (const user of usersOf(object, env) ?? []) {
      if (user.namespace || draft.taskOf(object)?.phase !== 'shared') continue;
      draft.graph.order(draft.taskOf(user), draft.taskOf(object), `${describe(user)} uses it.`);
    }
  }
  for (const name of env.names) {
    const contents = (byNamespace.get(name) ?? []).filter((object) => !draft.taskOf(object));
    const namespace = env.inventory.find('Namespace', undefined, name);
    const task = namespace && draft.taskOf(namespace);
    if (task) task.contents = contents;
    else
      empty(
        contents,
        draft,
        namespace ? 'Its namespace stays' : 'Its namespace was removed without it',
      );
  }
}

function empty(contents: KubeObject[], draft: Draft, why: string): void {
  for (const object of contents) {
    if (isFixture(object, draft)) continue;
    const goesWithOwner = draft.env.inventory.ownersOf(object).some((owner) => draft.mayGo(owner));
    if (!goesWithOwner) draft.remove(object, 'namespaces', `${why}, so it goes by itself.`);
  }
}

/** Kubernetes keeps these in every namespace, or beside every Service, and would put them back. */
export function isFixture(object: KubeObject, { env }: Pick<Draft, 'env'>): boolean {
  const { type, name, namespace = '', annotations } = object;
  if (!env.inventory.find('Namespace', undefined, namespace)) return false;
  return (
    (type === 'ServiceAccount' && name === 'default') ||
    (type === 'ConfigMap' &&
      /^(kube-root-ca\.crt|openshift-service-ca\.crt|istio-ca-root-cert)$/.test(name)) ||
    (type === 'Endpoints' && !!env.inventory.find('Service', namespace, name)) ||
    annotations['kubernetes.io/service-account.name'] === 'default'
  );
}

export function planVolumes(draft: Draft): void {
  for (const volume of draft.env.inventory.ofType('PersistentVolume')) {
    if (draft.mayGo(volume)) planVolume(volume, draft);
  }
}

/** A driver also deletes a volume that a person made. Its attacher's finalizer shows that it runs. */
function provisionerOf(volume: KubeObject): string | undefined {
  const attached = volume.finalizers.some((name) => name.startsWith('external-attacher/'));
  return (
    volume.annotations['pv.kubernetes.io/provisioned-by'] ??
    (attached ? textAt(volume, 'spec.csi.driver') : undefined)
  );
}

function planVolume(volume: KubeObject, draft: Draft): void {
  const early = hasProvisionerInside(volume, draft);
  const task = draft.remove(
    volume,
    early ? 'release' : 'shared',
    "It was the environment's, and its reclaim policy is Delete.",
  );
  if (early) {
    const claim = { uid: claimRefOf(volume)?.uid ?? '' };
    draft.graph.order(draft.taskOf(claim), task, 'Its claim is bound to it.');
  }
  // Without such a finalizer, deleting the volume before its provisioner has acted strands the disk.
  const guarded = volume.finalizers.some((name) => PROVISIONER_FINALIZERS.includes(name));
  const provisioner = provisionerOf(volume);
  const phase = textAt(volume, 'status.phase');
  if (!provisioner || guarded || (phase !== 'Bound' && phase !== 'Released')) return;
  const releasedAt = textAt(volume, 'status.lastPhaseTransitionTime');
  const since = releasedAt
    ? Date.parse(releasedAt)
    : (draft.env.scope.deployed?.at ?? Date.parse(volume.createdAt));
  task.notBefore = {
    at: (phase === 'Released' ? since : draft.env.inventory.now) + draft.env.finalizerTimeoutMs,
    reason: `${provisioner} to delete ${describe(volume)} and its disk`,
  };
}
