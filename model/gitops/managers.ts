// Argo CD and Flux objects, seen alike: what each deploys, and how it is stopped.
import type { Inventory } from '../kubernetes/inventory.ts';
import { typeOf } from '../kubernetes/kinds.ts';
import { field, listAt, textAt, type KubeObject } from '../kubernetes/object.ts';
import type { PatchOp } from '../kubernetes/patch.ts';

export const APPLICATION = 'Application.argoproj.io';
export const APPLICATION_SET = 'ApplicationSet.argoproj.io';
export const KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io';
export const HELM_RELEASE = 'HelmRelease.helm.toolkit.fluxcd.io';
export const MANAGER_TYPES = [APPLICATION, APPLICATION_SET, KUSTOMIZATION, HELM_RELEASE];

export interface Deployed {
  type: string;
  kind: string;
  name: string;
  namespace?: string;
}

export interface Manager {
  object: KubeObject;
  /** It deploys to another cluster, where the same names mean other things. */
  remote: boolean;
  targetNamespace?: string;
  deployed: Deployed[];
  /** Present while it would put things back. */
  stop?: { patch: PatchOp[]; resume: PatchOp[]; change: string };
}

export function readManager(object: KubeObject, inventory: Inventory, server?: string): Manager {
  if (object.type === APPLICATION_SET)
    return { object, remote: false, deployed: inventory.childrenOf(object) };
  return object.type === APPLICATION
    ? readApplication(object, server)
    : readFlux(object, inventory);
}

function readApplication(object: KubeObject, server?: string): Manager {
  const url = textAt(object, 'spec.destination.server')?.replace(/\/$/, '');
  const local = url
    ? /^https:\/\/kubernetes\.default\.svc(\.cluster\.local)?(:443)?$/.test(url) || url === server
    : (textAt(object, 'spec.destination.name') ?? 'in-cluster') === 'in-cluster';
  const path = '/spec/syncPolicy/automated';
  const automated = field<{ enabled?: boolean }>(object, 'spec.syncPolicy.automated');
  return {
    object,
    remote: !local,
    targetNamespace: textAt(object, 'spec.destination.namespace'),
    deployed: listAt<Omit<Deployed, 'type'> & { group?: string }>(object, 'status.resources').map(
      ({ group = '', kind, name, namespace }) => ({
        type: typeOf(kind, group),
        kind,
        name,
        namespace: namespace || undefined,
      }),
    ),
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

function readFlux(object: KubeObject, inventory: Inventory): Manager {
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
  const labelled = inventory.all.filter(
    ({ labels, owners }) =>
      owners.length === 0 &&
      labels[`${object.group}/name`] === object.name &&
      labels[`${object.group}/namespace`] === object.namespace,
  );
  const remote = field(object, 'spec.kubeConfig') !== undefined;
  return {
    object,
    remote,
    targetNamespace:
      textAt(object, 'spec.targetNamespace') ??
      (object.type === HELM_RELEASE ? object.namespace : undefined),
    deployed: listed.length > 0 || remote ? listed : labelled,
    stop:
      field(object, 'spec.suspend') === true
        ? undefined
        : { patch: fluxSuspension(true), resume: fluxSuspension(false), change: 'Suspend it.' },
  };
}

/** Whether every generator is a fixed list. Any other follows a source that others share. */
export function generatesFromList(set: KubeObject): boolean {
  return listAt<object>(set, 'spec.generators').every((generator) => 'list' in generator);
}

export function isArgoCascadeFinalizer(finalizer: string): boolean {
  return finalizer.startsWith('resources-finalizer.argocd.argoproj.io');
}
