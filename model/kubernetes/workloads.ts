import type { Inventory } from './inventory.ts';
import { SERVER_TYPES } from './kinds.ts';
import { conditionsOf, field, listAt, type KubeObject } from './object.ts';

interface PodSpec {
  serviceAccountName?: string;
  containers?: {
    image?: string;
    command?: string[];
    args?: string[];
    env?: { value?: string }[];
  }[];
  volumes?: { persistentVolumeClaim?: { claimName: string } }[];
}

export function podSpecOf(workload: KubeObject): PodSpec {
  return field(workload, workload.type === 'Pod' ? 'spec' : 'spec.template.spec') ?? {};
}

export function podLabelsOf(workload: KubeObject): Record<string, string> {
  if (workload.type === 'Pod') return workload.labels;
  return field(workload, 'spec.template.metadata.labels') ?? {};
}

export function hasFinished(pod: KubeObject): boolean {
  return ['Succeeded', 'Failed'].includes(field<string>(pod, 'status.phase') ?? '');
}

/** Everything known that could be a controller: long-running workloads, and pods that none owns. */
export function serversIn(inventory: Inventory): KubeObject[] {
  const standsAlone = (pod: KubeObject) =>
    !inventory.ancestorsOf(pod).some(({ type }) => SERVER_TYPES.includes(type)) &&
    !hasFinished(pod);
  return [...inventory.ofType(...SERVER_TYPES), ...inventory.ofType('Pod').filter(standsAlone)];
}

/** `namespace/name` of its ServiceAccount. */
export function accountOf(workload: KubeObject): string {
  return `${workload.namespace}/${podSpecOf(workload).serviceAccountName ?? 'default'}`;
}

const aliases = new WeakMap<KubeObject, string[]>();

/** Every name that it goes by, since Helm release names change the object's own. */
export function aliasesOf(workload: KubeObject): string[] {
  const known = aliases.get(workload);
  if (known) return known;
  const labels = { ...workload.labels, ...podLabelsOf(workload) };
  const programs = (podSpecOf(workload).containers ?? []).flatMap(({ image, command }) => [
    image?.split('/').at(-1)?.split(/[:@]/)[0],
    command?.[0]?.split('/').at(-1),
  ]);
  const named = ['app.kubernetes.io/name', 'app', 'k8s-app', 'name'].map((key) => labels[key]);
  const found = [...new Set([workload.name, ...named, ...programs])].filter(
    (alias) => alias !== undefined,
  );
  aliases.set(workload, found);
  return found;
}

/** Why it cannot be doing its work, if so. */
export function ailmentOf(workload: KubeObject): string | undefined {
  if (workload.deletedAt) return 'is being deleted';
  if (workload.type === 'Pod') {
    const ready = conditionsOf(workload).find(({ type }) => type === 'Ready');
    return ready?.status === 'True' ? undefined : 'is not ready';
  }
  if (field(workload, 'spec.replicas') === 0) return 'is scaled to zero';
  const ready =
    field<number>(workload, 'status.readyReplicas') ??
    field<number>(workload, 'status.numberReady');
  return ready ? undefined : 'has no ready pod';
}

interface ContainerStatus {
  state?: { waiting?: { reason?: string; message?: string } };
}

/** A predicate, such as "reports ImagePullBackOff: …". */
export function whyPodIsNotReady(pod: KubeObject): string {
  const waiting = ['status.initContainerStatuses', 'status.containerStatuses']
    .flatMap((path) => listAt<ContainerStatus>(pod, path))
    .find(({ state }) => state?.waiting?.reason)?.state?.waiting;
  const { reason, message } =
    waiting ?? conditionsOf(pod).find(({ status }) => status === 'False') ?? {};
  const state = reason ? `reports ${reason}` : `is ${field<string>(pod, 'status.phase')}`;
  return message ? `${state}: ${message}` : state;
}
