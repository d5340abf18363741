// What a snapshot holds, and what must change in a manifest before it can be created again.
import { cloneExactJson } from '../exact-json.ts';
import { isArgoCascadeFinalizer } from '../gitops/argo-deletion.ts';
import { MANAGER_TYPES } from '../gitops/managers.ts';
import { isDeleteHook } from '../helm/record.ts';
import { crossplaneClaimOf } from '../kubernetes/claimed.ts';
import type { Inventory } from '../kubernetes/inventory.ts';
import {
  API_SERVICE,
  CRD,
  groupOf,
  isCustom,
  RBAC_TYPES,
  typeOf,
  WEBHOOK_TYPES,
  WORKLOAD_TYPES,
} from '../kubernetes/kinds.ts';
import {
  textAt,
  toObject,
  withoutCopies,
  type KubeObject,
  type Manifest,
} from '../kubernetes/object.ts';
import type { Resource } from '../resource.ts';

const GENERATED_TYPES = new Set([
  'Pod',
  'ReplicaSet.apps',
  'ControllerRevision.apps',
  'Job.batch',
  'Endpoints',
  'EndpointSlice.discovery.k8s.io',
]);

/** Kubernetes makes these again from their owners, so a snapshot has no use for them. */
export function isRegenerated(object: KubeObject, inventory: Inventory): boolean {
  if (!GENERATED_TYPES.has(object.type)) return false;
  return inventory
    .ownersOf(object)
    .some(({ type }) => WORKLOAD_TYPES.includes(type) || type === 'Service');
}

export function holdsSecrets(object: KubeObject): boolean {
  return object.type === 'Secret' || (object.kind === 'Route' && !!textAt(object, 'spec.tls.key'));
}

export function toStored(
  kind: Pick<KubeObject, 'kind' | 'apiVersion'>,
  manifest: Manifest,
): Manifest {
  const { managedFields: _managedFields, annotations, ...metadata } = manifest.metadata;
  return {
    ...manifest,
    apiVersion: kind.apiVersion,
    kind: kind.kind,
    metadata: { ...metadata, annotations: annotations && withoutCopies(annotations) },
  };
}

function typeOfResource({ kind, apiVersion = '' }: Resource): string {
  return typeOf(kind, groupOf(apiVersion));
}

export function savedObject(resource: Resource, manifest: Manifest): KubeObject {
  const { kind, apiVersion = '', namespace } = resource;
  const [group, type] = [groupOf(apiVersion), typeOfResource(resource)];
  const apiKind = { kind, apiVersion, group, type, plural: '', namespaced: !!namespace };
  return toObject(apiKind, manifest, true);
}

/** Lower first: what others need, then those others, and last whatever would intercept or resync. */
export function restoreRank(resource: Resource): number {
  const type = typeOfResource(resource);
  if (type === CRD || type === 'Namespace') return 0;
  if (MANAGER_TYPES.includes(type)) return 7;
  if (type === API_SERVICE || WEBHOOK_TYPES.includes(type)) return 6;
  if (WORKLOAD_TYPES.includes(type)) return 4;
  if (isCustom({ group: groupOf(resource.apiVersion ?? '') })) return 5;
  if (!resource.namespace || ['ServiceAccount', 'Secret', 'ConfigMap'].includes(type))
    return type.includes('Binding') ? 2 : 1;
  return RBAC_TYPES.includes(type) && !type.includes('Binding') ? 1 : 3;
}

/** Why creating it again would do harm or no good, if so. */
export function whyNotAgain(resource: Resource, manifest: Manifest): string | undefined {
  const type = typeOfResource(resource);
  const status = (manifest.status ?? {}) as {
    phase?: string;
    conditions?: { type: string; status: string }[];
  };
  const finished =
    (type === 'Pod' && /Succeeded|Failed/.test(status.phase ?? '')) ||
    (type === 'Job.batch' &&
      status.conditions?.some((c) => /^(Complete|Failed)$/.test(c.type) && c.status === 'True'));
  if (finished) return 'It had finished, and would run again.';
  const { annotations } = manifest.metadata;
  const isAlsoInstalled = /install|upgrade/.test(annotations?.['helm.sh/hook'] ?? '');
  if (isDeleteHook(annotations) && (WORKLOAD_TYPES.includes(type) || !isAlsoInstalled))
    return "It is a Helm release's delete hook, which only an uninstall creates.";
  if (crossplaneClaimOf(manifest.metadata)) return 'Crossplane makes it again from its claim.';
  const byKubernetes =
    (type === 'Endpoints' &&
      'endpoints.kubernetes.io/managed-by' in (manifest.metadata.labels ?? {})) ||
    (type === 'ConfigMap' && resource.name === 'kube-root-ca.crt');
  return byKubernetes ? 'Kubernetes makes it again.' : undefined;
}

const ASSIGNED =
  /^((batch\.kubernetes\.io\/)?controller-uid|pv\.kubernetes\.io\/.*|volume\.kubernetes\.io\/selected-node|kubernetes\.io\/service-account\.uid)$/;

function withoutAssigned(
  entries: Record<string, string> | undefined,
): Record<string, string> | undefined {
  return (
    entries && Object.fromEntries(Object.entries(entries).filter(([key]) => !ASSIGNED.test(key)))
  );
}

/**
 * Only a finalizer that a user set comes back, since a live controller adds its own. One that had to
 * be forced would trap the object again, except Argo CD's cascade setting, which nothing else restores.
 */
export function finalizersToRestore(
  { metadata }: Manifest,
  userFinalizers: string[] = [],
  forced: (string | undefined)[] = [],
): string[] {
  return (metadata.finalizers ?? []).filter(
    (finalizer) =>
      isArgoCascadeFinalizer(finalizer) ||
      (userFinalizers.includes(finalizer) && !forced.includes(finalizer)),
  );
}

/** Drops what the cluster assigned. `uidNow` maps an owner's old UID to its new one. */
export function toCreatable(
  resource: Resource,
  stored: Manifest,
  uidNow: (uid: string) => string | undefined,
): Manifest {
  const { status: _status, metadata, ...manifest } = cloneExactJson(stored);
  const spec = (manifest.spec ?? {}) as Record<string, unknown> & {
    ports?: { nodePort?: number }[];
    template?: { metadata?: { labels?: Record<string, string> } };
  };
  const drop = (...fields: string[]) => fields.forEach((name) => delete spec[name]);
  switch (typeOfResource(resource)) {
    case 'Service':
      if (spec.clusterIP !== 'None') drop('clusterIP', 'clusterIPs');
      drop('healthCheckNodePort');
      for (const port of spec.ports ?? []) delete port.nodePort;
      break;
    case 'PersistentVolumeClaim':
      drop('volumeName');
      break;
    case 'Pod':
      drop('nodeName', 'ephemeralContainers');
      break;
    case 'Namespace':
      drop('finalizers');
      break;
    case 'Job.batch':
      if (spec.manualSelector) break;
      drop('selector');
      if (spec.template?.metadata)
        spec.template.metadata.labels = withoutAssigned(spec.template.metadata.labels);
      break;
  }
  // The token of a ServiceAccount that is gone is worthless; Kubernetes fills in a new one.
  if (manifest.type === 'kubernetes.io/service-account-token') delete manifest.data;
  return {
    ...manifest,
    metadata: {
      name: metadata.name,
      namespace: metadata.namespace,
      labels: withoutAssigned(metadata.labels),
      annotations: withoutAssigned(metadata.annotations),
      finalizers: metadata.finalizers,
      // A reference to an owner that is not there would have the object collected at once.
      ownerReferences: metadata.ownerReferences?.flatMap((owner) => {
        const uid = uidNow(owner.uid);
        return uid ? [{ ...owner, uid }] : [];
      }),
    },
  };
}
