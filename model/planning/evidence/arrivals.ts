// A release or workload that arrives after a teardown began is not what was asked to go.
import { hasControllerFinalizer } from '../../controllers/finalizers.ts';
import { MANAGER_TYPES } from '../../gitops/managers.ts';
import { isBeyondNamespaces, ownReleaseOf } from '../../helm/ownership.ts';
import { isReleaseRecord } from '../../helm/record.ts';
import { isCustom, WORKLOAD_TYPES } from '../../kubernetes/kinds.ts';
import { makerOf, type KubeObject } from '../../kubernetes/object.ts';
import { podSpecOf } from '../../kubernetes/workloads.ts';
import { isSystemNamespace } from '../../policy.ts';
import { describe, identify } from '../../resource.ts';
import { listOf } from '../../text.ts';
import type { Draft } from '../draft.ts';
import type { Environment } from '../environment.ts';
import type { Scope } from '../scope.ts';

/** Creation stamps are whole seconds, and the API server's clock is known to about as much. */
const STAMP_ERROR_MS = 2000;
const DEPLOYMENT_TOOLS = /^(kubectl|helm|argocd|kustomize|terraform|hashicorp|pulumi|kapp)/i;
const ONE_OFF_TYPES = ['Job.batch', 'Pod'];

/** What is deployed now, less what was created since the request. `requestedAt` is by the API server's clock. */
export function deployedIn(env: Environment, requestedAt: number): NonNullable<Scope['deployed']> {
  const isOld = (object: KubeObject, before: number) => Date.parse(object.createdAt) < before;
  const known = env.members.filter(
    (object) =>
      isOld(object, requestedAt + STAMP_ERROR_MS) &&
      // The stamp alone shows that anything older is not new, so only its images need recording.
      (isOld(object, requestedAt - STAMP_ERROR_MS)
        ? object.owners.length === 0 && (isDeployable(object) || imagesOf(object, env).length > 0)
        : isDeployable(object) || isCustom(object) || isInstalledOutside(object, env)),
  );
  return {
    at: requestedAt,
    images: Object.fromEntries(known.map((object) => [object.uid, imagesOf(object, env)])),
  };
}

export function isNewSince({ createdAt }: KubeObject, requestedAt: number): boolean {
  return Date.parse(createdAt) >= requestedAt + STAMP_ERROR_MS;
}

export function planArrivals(draft: Draft): void {
  const { env } = draft;
  const { deployed } = env.scope;
  if (!deployed || draft.graph.tasks.length === 0) return;
  const named = new Set(env.scope.namespaces.map(({ name }) => name));
  for (const object of env.members) {
    const { namespace = '' } = object;
    const inScope = env.spec.deleteCluster
      ? !isSystemNamespace(namespace)
      : named.has(namespace) || isInstalledOutside(object, env);
    if (!inScope || object.owners.length > 0 || object.deletedAt || draft.kept.has(object))
      continue;
    const news = newsOf(object, deployed, env);
    if (news && !isCleanup(object, env)) {
      const reason = `${news} after the teardown began.`;
      draft.gate(object, {
        kind: 'delete-new',
        target: { ...identify(object), change: reason },
        reason,
      });
    }
  }
}

function newsOf(
  object: KubeObject,
  { at, images }: NonNullable<Scope['deployed']>,
  env: Environment,
): string | undefined {
  const before = images[object.uid];
  if (before !== undefined) {
    const added = imagesOf(object, env).filter((image) => !before.includes(image));
    return added.length > 0 ? `${describe(object)} was updated to run ${listOf(added)}` : undefined;
  }
  // An older object can come to have no owner, by being released from one.
  if (Date.parse(object.createdAt) < at - STAMP_ERROR_MS) return undefined;
  if (isReleaseRecord(object)) {
    const { name, version } = object.labels;
    return `Revision ${version} of the Helm release ${object.namespace}/${name} was deployed`;
  }
  const runs = () => env.inventory.descendantsOf(object).some(isDeployable);
  return isDeployable(object) || isInstalledOutside(object, env) || (isCustom(object) && runs())
    ? `${describe(object)} was deployed by ${makerOf(object)}`
    : undefined;
}

/** What a Helm release has beyond the namespaces is found anew by each listing. */
function isInstalledOutside(object: KubeObject, env: Environment): boolean {
  return env.removesEverything && isBeyondNamespaces(object, env) && !!ownReleaseOf(object, env);
}

function isDeployable(object: KubeObject): boolean {
  const { type } = object;
  return WORKLOAD_TYPES.includes(type) || MANAGER_TYPES.includes(type) || isReleaseRecord(object);
}

/** A custom resource's are those of its workloads. A pod's own change when it is debugged, which is no deploy. */
function imagesOf(object: KubeObject, { inventory }: Environment): string[] {
  const workloads = isCustom(object) ? inventory.descendantsOf(object) : [object];
  const images = workloads
    .filter(({ type }) => WORKLOAD_TYPES.includes(type) && !ONE_OFF_TYPES.includes(type))
    .flatMap((workload) => podSpecOf(workload).containers ?? [])
    .flatMap(({ image }) => image ?? []);
  return [...new Set(images)];
}

/** A delete hook, or what a controller starts in order to finalize something. */
function isCleanup(object: KubeObject, { members, history }: Environment): boolean {
  const { annotations, writers } = object;
  if (/delete/i.test(`${annotations['helm.sh/hook']} ${annotations['argocd.argoproj.io/hook']}`))
    return true;
  if (history.hooks.values().some(({ memo }) => memo?.job === object.name)) return true;
  const writer = writers[0]?.manager ?? '';
  if (DEPLOYMENT_TOOLS.test(writer)) return false;
  const finalizing = members.filter((other) => other.deletedAt && hasControllerFinalizer(other));
  if (ONE_OFF_TYPES.includes(object.type)) return history.hasDeleted || finalizing.length > 0;
  return finalizing.some((other) =>
    other.writers.some(
      ({ manager, finalizers }) =>
        manager === writer && finalizers.length > 0 && /operator|controller|manager/.test(writer),
    ),
  );
}
