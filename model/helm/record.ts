// Helm keeps each revision of a release in a Secret or a ConfigMap, which the tenant can write.
import type { Named } from '../describe.ts';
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
  /** The characters that it holds in memory. */
  size: number;
  /** A manifest is parsed when it is first needed. */
  objects(): ListedObject[];
}

/** `unreadable` completes the sentence "The record cannot be used, because …". */
export type RecordReading = RecordContents | { unreadable: string };

/** A release that was uninstalled with its history kept has run them already. */
export function deleteHooksIn(reading: RecordReading | undefined): ChartHook[] {
  return reading && 'hooks' in reading && reading.status !== 'uninstalled' ? reading.hooks : [];
}

export function objectsListedIn(reading: RecordReading | undefined): ListedObject[] {
  return reading && 'objects' in reading ? reading.objects() : [];
}

/** Whether these are the annotations of an object that an uninstall creates. */
export function isDeleteHook(annotations: Record<string, string> = {}): boolean {
  return /\b(pre|post)-delete\b/.test(annotations['helm.sh/hook'] ?? '');
}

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

/** For a record of which only the identity is left. */
export function parseRecordName({ kind, namespace = '', name }: Named) {
  const [, release, revision] = /^sh\.helm\.release\.v1\.(.+)\.v(\d+)$/.exec(name) ?? [];
  return release && (kind === 'Secret' || kind === 'ConfigMap')
    ? { namespace, name: release, revision: Number(revision) }
    : undefined;
}

/** Each release's newest record, whatever its status, which is the one that Helm uninstalls. */
export function latestRecords(objects: KubeObject[]): Map<string, KubeObject> {
  const records = objects.filter(isReleaseRecord).sort((a, b) => revisionOf(a) - revisionOf(b));
  return new Map(records.map((record) => [releaseKey(releaseOfRecord(record)), record]));
}
