// Helm keeps each revision of a release in a Secret or a ConfigMap, which the tenant can write.
import type { KubeObject } from '../kubernetes/object.ts';

export interface ReleaseName {
  namespace: string;
  name: string;
}

/** An object that a release's manifest lists. */
export interface ListedObject {
  type: string;
  name: string;
  /** As the manifest gives it. Helm puts a namespaced object without one beside the record. */
  namespace?: string;
}

export type HookEvent = 'pre-delete' | 'post-delete';

export interface ChartHook {
  kind: string;
  name: string;
  events: string[];
  weight: number;
  deletePolicies: string[];
  /** It may hold secrets. Undefined when it is not one YAML document. */
  manifest?: unknown;
}

/** What a record says. It lives in memory only, and proves nothing by itself. */
export interface RecordContents {
  /** Such as `shop-1.2.0`. */
  chart?: string;
  status?: string;
  /** Only those that an uninstall runs, in the record's order. */
  hooks: ChartHook[];
  /** A manifest is slow to parse, and seldom needed. */
  objects(): ListedObject[];
}

/** `unreadable` completes the sentence "The record cannot be used, because …". */
export type RecordReading = RecordContents | { unreadable: string };

export function isReleaseRecord({ type, labels }: KubeObject): boolean {
  return (type === 'Secret' || type === 'ConfigMap') && labels.owner === 'helm' && !!labels.name;
}

export function releaseKey({ namespace, name }: ReleaseName): string {
  return `${namespace}/${name}`;
}

export function releaseOfRecord({ namespace = '', labels }: KubeObject): ReleaseName {
  return { namespace, name: labels.name ?? '' };
}

export function revisionOf({ labels }: KubeObject): number {
  return /^\d{1,9}$/.test(labels.version ?? '') ? Number(labels.version) : 0;
}

/** Each release's newest record, whatever its status, which is the one that Helm uninstalls. */
export function latestRecords(objects: KubeObject[]): Map<string, KubeObject> {
  const records = objects.filter(isReleaseRecord).sort((a, b) => revisionOf(a) - revisionOf(b));
  return new Map(records.map((record) => [releaseKey(releaseOfRecord(record)), record]));
}
