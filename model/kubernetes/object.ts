import type { Resource } from '../resource.ts';
import { CRD, type ApiKind } from './kinds.ts';

interface OwnerReference {
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

/** An object as planning sees it. It lives in memory only: `identify` gives what may be stored. */
export interface KubeObject extends Resource, ApiKind {
  apiVersion: string;
  resourceVersion: string;
  createdAt: string;
  deletedAt?: string;
  labels: Record<string, string>;
  annotations: Record<string, string>;
  /** True even if `annotations` leaves them all out. */
  hasAnnotations: boolean;
  finalizers: string[];
  owners: OwnerReference[];
  /** Who wrote it, from managedFields, and which finalizers each of them added. */
  writers: { manager: string; finalizers: string[] }[];
  /** For a definition, whether managedFields show that it has a conversion webhook. */
  hasConversionWebhook?: boolean;
  /** Whether managedFields show that Helm itself, or a restore, wrote its release annotations. */
  annotatedByHelm?: boolean;
  /** Everything but the metadata, where metadata is not enough. Never a Secret's or ConfigMap's. */
  body?: Record<string, unknown>;
}

export interface Manifest {
  apiVersion?: string;
  kind?: string;
  metadata: {
    name: string;
    namespace?: string;
    uid?: string;
    resourceVersion?: string;
    creationTimestamp?: string;
    deletionTimestamp?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    finalizers?: string[];
    ownerReferences?: OwnerReference[];
    managedFields?: {
      manager?: string;
      operation?: string;
      subresource?: string;
      fieldsV1?: {
        'f:metadata'?: Partial<Record<'f:finalizers' | 'f:annotations', Record<string, unknown>>>;
        'f:spec'?: { 'f:conversion'?: { 'f:webhook'?: unknown } };
      };
    }[];
  };
  [field: string]: unknown;
}

/** Tools keep a copy of the whole object in these, a Secret's data included. */
const COPIES = /last-applied|\/original$|\/applied$/;

export function withoutCopies(annotations: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => !COPIES.test(key)));
}

export function toObject(kind: ApiKind, manifest: Manifest, withBody: boolean): KubeObject {
  const { metadata, apiVersion: _apiVersion, kind: _kind, ...body } = manifest;
  const mayHoldSecrets = kind.type === 'Secret' || kind.type === 'ConfigMap';
  return {
    system: 'kubernetes',
    type: kind.type,
    kind: kind.kind,
    group: kind.group,
    apiVersion: kind.apiVersion,
    plural: kind.plural,
    namespaced: kind.namespaced,
    name: metadata.name,
    namespace: metadata.namespace,
    uid: metadata.uid ?? `${kind.type}/${metadata.namespace ?? ''}/${metadata.name}`,
    resourceVersion: metadata.resourceVersion ?? '',
    createdAt: metadata.creationTimestamp ?? '',
    deletedAt: metadata.deletionTimestamp,
    labels: metadata.labels ?? {},
    annotations: withoutCopies(metadata.annotations),
    hasAnnotations: metadata.annotations !== undefined,
    finalizers: metadata.finalizers ?? [],
    owners: (metadata.ownerReferences ?? []).map(({ uid, controller, blockOwnerDeletion }) => ({
      uid,
      controller,
      blockOwnerDeletion,
    })),
    writers: (metadata.managedFields ?? [])
      .filter(({ subresource }) => subresource !== 'status')
      .map(({ manager = '', fieldsV1 }) => ({
        manager,
        finalizers: Object.keys(fieldsV1?.['f:metadata']?.['f:finalizers'] ?? {})
          .filter((key) => key.startsWith('v:"'))
          .map((key) => key.slice('v:"'.length, -1)),
      })),
    hasConversionWebhook:
      kind.type === CRD
        ? metadata.managedFields?.some(
            ({ fieldsV1 }) => fieldsV1?.['f:spec']?.['f:conversion']?.['f:webhook'],
          )
        : undefined,
    annotatedByHelm: metadata.managedFields?.some(
      ({ manager = '', fieldsV1 }) =>
        fieldsV1?.['f:metadata']?.['f:annotations']?.['f:meta.helm.sh/release-namespace'] &&
        /helm|^pulumi|^unwind-restore/i.test(manager),
    ),
    body: withBody && !mayHoldSecrets ? body : undefined,
  };
}

/** How deep a search goes into a body. Anyone can store one that would overflow the stack. */
export const MOST_DEPTH = 50;

function valueAt(object: KubeObject, path: string): unknown {
  let value: unknown = object.body;
  for (const key of path.split('.')) value = (value as Record<string, unknown> | undefined)?.[key];
  return value ?? undefined;
}

/** The body's value at a dotted path, taken on trust to have the shape that its API documents. */
export function field<T>(object: KubeObject, path: string): T | undefined {
  return valueAt(object, path) as T | undefined;
}

export function textAt(object: KubeObject, path: string): string | undefined {
  const value = valueAt(object, path);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function listAt<T>(object: KubeObject, path: string): T[] {
  const value = valueAt(object, path);
  return Array.isArray(value) ? (value.filter((item) => item !== null) as T[]) : [];
}

export interface Condition {
  type: string;
  status?: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

export function conditionsOf(object: KubeObject): Condition[] {
  return listAt(object, 'status.conditions');
}

/** The same for an object and its replacement. */
export function nameKey({ kind, namespace, name, apiVersion = '' }: Resource): string {
  return [apiVersion.replace(/\/?[^/]*$/, ''), kind, namespace ?? '', name].join('/');
}

export function helmReleaseOf({ annotations }: KubeObject) {
  const namespace = annotations['meta.helm.sh/release-namespace'];
  const name = annotations['meta.helm.sh/release-name'];
  return namespace && name ? { namespace, name } : undefined;
}

/** The Argo CD Application that deployed it. One outside Argo CD's namespace is `namespace_name`. */
export function argoApplicationOf({ annotations }: KubeObject): string | undefined {
  return annotations['argocd.argoproj.io/tracking-id']?.split(':')[0];
}

/** Whoever made it, as well as its metadata can tell. */
export function makerOf(object: KubeObject): string {
  const { labels, writers } = object;
  const application = argoApplicationOf(object);
  if (application) return `the Argo CD Application ${application}`;
  const manager = writers[0]?.manager;
  const tool = labels['app.kubernetes.io/managed-by'];
  if (!manager) return tool ?? 'an unknown manager';
  return `the field manager "${manager}"${tool ? ` (managed by ${tool})` : ''}`;
}

/** Cluster-scoped, and no namespace with contents of its own. */
export function isClusterObject({ namespace, type }: KubeObject): boolean {
  return !namespace && type !== 'Namespace';
}
