// Argo CD and Flux objects, seen alike: what each deploys, and how it is stopped.
import type { Inventory } from '../kubernetes/inventory.ts';
import { typeOf } from '../kubernetes/kinds.ts';
import { argoApplicationOf, field, listAt, textAt, type KubeObject } from '../kubernetes/object.ts';
import { withAnnotation, type PatchOp } from '../kubernetes/patch.ts';

export const APPLICATION = 'Application.argoproj.io';
export const APPLICATION_SET = 'ApplicationSet.argoproj.io';
const KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io';
export const HELM_RELEASE = 'HelmRelease.helm.toolkit.fluxcd.io';
export const RESOURCE_SET = 'ResourceSet.fluxcd.controlplane.io';
export const MANAGER_TYPES = [
  APPLICATION,
  APPLICATION_SET,
  KUSTOMIZATION,
  HELM_RELEASE,
  RESOURCE_SET,
];

export interface Deployed {
  type: string;
  kind: string;
  name: string;
  namespace?: string;
  /** It is not in the source: it waits to be pruned, is a hook, or only carries a copied annotation. */
  unwanted?: boolean;
}

export interface Manager {
  object: KubeObject;
  /** It deploys to another cluster, where the same names mean other things. */
  remote: boolean;
  /** Its own spec names this cluster. Otherwise, annotations that a tenant could write may. */
  certainlyLocal: boolean;
  targetNamespace?: string;
  deployed: Deployed[];
  /** Its controller has recorded what it deployed. Until then, there are only labels and annotations. */
  hasInventory: boolean;
  /** Present while it would put things back. */
  stop?: { patch: PatchOp[]; resume: PatchOp[]; change: string };
}

export function readManagers(inventory: Inventory, server?: string): Manager[] {
  const objects = inventory.ofType(...MANAGER_TYPES);
  const labelled = new Map<string, KubeObject[]>();
  for (const group of new Set(objects.map(labelPrefixOf))) {
    for (const object of inventory.all) {
      const name = object.labels[`${group}/name`];
      if (name === undefined || object.owners.length > 0) continue;
      const key = `${group}/${object.labels[`${group}/namespace`]}/${name}`;
      if (!labelled.get(key)?.push(object)) labelled.set(key, [object]);
    }
  }
  const tracked = Map.groupBy(
    objects.some(({ type }) => type === APPLICATION) ? inventory.all.filter(tracksItself) : [],
    argoApplicationOf,
  );
  return objects.map((object) => {
    if (object.type === APPLICATION)
      return readApplication(
        object,
        trackingNames(object).flatMap((name) => tracked.get(name) ?? []),
        server,
      );
    if (object.type === APPLICATION_SET)
      return {
        object,
        remote: false,
        certainlyLocal: true,
        // Anyone can write an owner reference, but one that crosses namespaces is void.
        deployed: inventory
          .childrenOf(object)
          .filter(({ namespace }) => namespace === object.namespace),
        hasInventory: true,
      };
    return readFlux(
      object,
      labelled.get(`${labelPrefixOf(object)}/${object.namespace}/${object.name}`) ?? [],
    );
  });
}

/** Flux marks what it applies with the labels `PREFIX/name` and `PREFIX/namespace`. */
function labelPrefixOf({ type, group }: KubeObject): string {
  return type === RESOURCE_SET ? `resourceset.${group}` : group;
}

/** The name of the Application that deployed it, without that Application's namespace. */
export function trackingApplication(object: KubeObject): string | undefined {
  return argoApplicationOf(object)?.split('_').at(-1);
}

/** What Argo CD calls this Application in tracking annotations. Outside its own namespace, only the first. */
export function trackingNames(application: KubeObject): string[] {
  const { namespace, name } = application;
  const home = textAt(application, 'status.controllerNamespace') ?? namespace;
  return [`${namespace}_${name}`, ...(home === namespace ? [name] : [])];
}

/** Whether the object's own metadata says that this manager applied it. */
export function isMarkedBy(manager: KubeObject, object: KubeObject): boolean {
  if (manager.type === APPLICATION)
    return trackingNames(manager).includes(argoApplicationOf(object) ?? '');
  const prefix = labelPrefixOf(manager);
  return (
    object.labels[`${prefix}/name`] === manager.name &&
    object.labels[`${prefix}/namespace`] === manager.namespace
  );
}

/** Controllers copy annotations to what they make, and Argo CD ignores an id that names another object. */
function tracksItself({ annotations, kind, name, owners }: KubeObject): boolean {
  const id = annotations['argocd.argoproj.io/tracking-id'];
  return !!id && owners.length === 0 && id.includes(`/${kind}:`) && id.endsWith(`/${name}`);
}

interface ArgoResource extends Pick<Deployed, 'kind' | 'name' | 'namespace'> {
  group?: string;
  status?: string;
  requiresPruning?: boolean;
}

/** `tracked` are the objects here whose annotation names it. */
function readApplication(object: KubeObject, tracked: KubeObject[], server?: string): Manager {
  const url = textAt(object, 'spec.destination.server')?.replace(/\/$/, '');
  const local = url
    ? /^https:\/\/kubernetes\.default\.svc(\.cluster\.local)?(:443)?$/.test(url) || url === server
    : (textAt(object, 'spec.destination.name') ?? 'in-cluster') === 'in-cluster';
  const compared = textAt(object, 'status.reconciledAt') !== undefined;
  const listed = listAt<ArgoResource>(object, 'status.resources')
    .filter(({ kind, name }) => typeof kind === 'string' && typeof name === 'string')
    .map(({ group = '', kind, name, namespace, status, requiresPruning }) => ({
      // When the source cannot be read, everything seems to need pruning, and its status is Unknown.
      unwanted: requiresPruning ? status !== 'Unknown' : compared && !status,
      type: typeOf(kind, group),
      kind,
      name,
      namespace: namespace || undefined,
    }));
  const key = ({ type, namespace, name }: Deployed) => `${type}/${namespace}/${name}`;
  const listedKeys = new Set(listed.map(key));
  // Argo CD may know this cluster by a name or URL of its own, but it annotates what it puts here.
  const remote = !local && !tracked.some((each) => listedKeys.has(key(each)));
  // The status can lag. A tenant can write the annotation, so it counts only at the destination.
  const targetNamespace = textAt(object, 'spec.destination.namespace');
  const homeOf = ({ type, name, namespace }: KubeObject) =>
    type === 'Namespace' ? name : (namespace ?? targetNamespace);
  const unlisted = (remote ? [] : tracked).filter(
    (each) => !listedKeys.has(key(each)) && homeOf(each) === targetNamespace,
  );
  const path = '/spec/syncPolicy/automated';
  const automated = field<{ enabled?: boolean }>(object, 'spec.syncPolicy.automated');
  return {
    object,
    remote,
    certainlyLocal: local,
    targetNamespace,
    deployed: [...listed, ...unlisted],
    hasInventory: listed.length > 0,
    stop:
      automated && automated.enabled !== false
        ? {
            patch: [{ op: 'remove', path }],
            resume: [{ op: 'add', path, value: automated }],
            change: 'Turn off automated sync.',
          }
        : undefined,
  };
}

export function fluxSuspension(value: boolean): PatchOp[] {
  return [{ op: 'add', path: '/spec/suspend', value }];
}

function readFlux(object: KubeObject, labelled: KubeObject[]): Manager {
  // An entry is namespace_name_group_kind, with each colon in the name written as two underscores.
  const listed = listAt<{ id: string }>(object, 'status.inventory.entries').map(({ id }) => {
    const [, namespace, name = '', group = '', kind = ''] =
      /^([^_]*)_(.*)_([^_]*)_([^_]*)$/.exec(id) ?? [];
    return {
      type: typeOf(kind, group),
      kind,
      name: name.replaceAll('__', ':'),
      namespace: namespace || undefined,
    };
  });
  const remote = field(object, 'spec.kubeConfig') !== undefined;
  const hasInventory = field(object, 'status.inventory') !== undefined;
  return {
    object,
    remote,
    certainlyLocal: !remote,
    targetNamespace:
      textAt(object, 'spec.targetNamespace') ??
      (object.type === HELM_RELEASE ? object.namespace : undefined),
    deployed: hasInventory || remote ? listed : labelled,
    hasInventory,
    stop: object.type === RESOURCE_SET ? resourceSetStop(object) : fluxStop(object),
  };
}

function fluxStop(object: KubeObject): Manager['stop'] {
  if (field(object, 'spec.suspend') === true) return undefined;
  return { patch: fluxSuspension(true), resume: fluxSuspension(false), change: 'Suspend it.' };
}

/** A ResourceSet that is deleted while it is disabled prunes nothing. */
function resourceSetStop(object: KubeObject): Manager['stop'] {
  const key = 'fluxcd.controlplane.io/reconcile';
  if (object.annotations[key]?.toLowerCase() === 'disabled') return undefined;
  return {
    patch: withAnnotation(object, key, 'disabled'),
    resume: withAnnotation({ hasAnnotations: true }, key, 'enabled'),
    change: `Suspend it (${key}: disabled).`,
  };
}

export function deploysOnlyManagers({ deployed }: Manager): boolean {
  return deployed.length > 0 && deployed.every(({ type }) => MANAGER_TYPES.includes(type));
}
