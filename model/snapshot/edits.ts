// Which changes to an object, made after it was saved, belong in its snapshot.
import { cloneExactJson } from '../exact-json.ts';
import type { Act } from '../execution/ledger.ts';
import type { Manifest } from '../kubernetes/object.ts';
import type { Resource } from '../resource.ts';
import { FIELD_MANAGER, managersAt } from './provenance.ts';
import { toStored, whyNotAgain } from './restorable.ts';

/** What the teardown itself has set off, none of which a restore should bring back. */
export interface TeardownEffects {
  /** Unwind's own writes to this object. */
  acts: Act[];
  /** One of the owners that it was saved with has been deleted, which takes that reference away. */
  ownerDeleted: boolean;
  /** The field managers that are finalizing, or have finalized, something of the environment. */
  finalizing: Set<string>;
  /** One of them is finalizing this very object, or its owner. */
  beingFinalized: boolean;
}

type Fields = Record<string, unknown>;

const isMap = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !JSON.isRawJSON(value);

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/**
 * The saved manifest with the edits that others have made since, or undefined if none of those
 * matters to a restore. `live` must still have its managedFields.
 */
export function withLaterEdits(
  resource: Resource,
  saved: Manifest,
  live: Manifest,
  { acts, ownerDeleted, finalizing, beingFinalized }: TeardownEffects,
): Manifest | undefined {
  const ours = acts.flatMap(pathsChangedBy);
  if (ownerDeleted) ours.push('/metadata/ownerReferences');
  const merge = (before: unknown, now: unknown, path: string[]): unknown => {
    if (same(before, now) || ours.includes(`/${path.join('/')}`)) return before;
    if (isMap(before ?? {}) && isMap(now ?? {})) {
      const [from, to] = [before ?? {}, now ?? {}] as [Fields, Fields];
      const keys = [...new Set([...Object.keys(from), ...Object.keys(to)])];
      const fields = keys
        .map((key) => [key, merge(own(from, key), own(to, key), [...path, key])] as const)
        .filter(([, value]) => value !== undefined);
      // An empty map that was added or removed is a change of its own.
      if (fields.length > 0 || (before && now)) return Object.fromEntries(fields);
      if (keys.length > 0) return undefined;
    }
    // managedFields do not say who removed a field.
    if (now === undefined) return beingFinalized ? before : undefined;
    const managers = managersAt(live, path);
    const byTeardown = (manager: string) => manager === FIELD_MANAGER || finalizing.has(manager);
    return managers.length > 0 && managers.every(byTeardown) ? before : now;
  };

  const current = cloneExactJson(toStored({ apiVersion: '', ...resource }, live));
  const content = merge(contentOf(saved), contentOf(current), []) as Manifest;
  // A deletion takes finalizers away, and makes a running pod look finished.
  const { status } = live.metadata.deletionTimestamp || beingFinalized ? saved : current;
  const { finalizers } = (live.metadata.deletionTimestamp || acts.length > 0 ? saved : current)
    .metadata;
  const edited = {
    ...content,
    metadata: { ...withoutContent(saved.metadata), ...content.metadata, finalizers },
    status,
  };
  return same(restorablePart(resource, edited), restorablePart(resource, saved))
    ? undefined
    : edited;
}

const own = (fields: Fields, key: string) => (Object.hasOwn(fields, key) ? fields[key] : undefined);

function contentOf({ status: _status, metadata, ...content }: Manifest) {
  const { labels, annotations, ownerReferences } = metadata;
  return { ...content, metadata: { labels, annotations, ownerReferences } };
}

function withoutContent(metadata: Manifest['metadata']): Manifest['metadata'] {
  return { ...metadata, labels: undefined, annotations: undefined, ownerReferences: undefined };
}

/** Of the status, a restore reads only whether the object had finished, and its addresses. */
function restorablePart(resource: Resource, manifest: Manifest) {
  const { loadBalancer, addresses } = (manifest.status ?? {}) as Fields;
  const { finalizers } = manifest.metadata;
  const skipped = whyNotAgain(resource, manifest);
  return [contentOf(manifest), finalizers, skipped, loadBalancer, addresses];
}

/** managedFields show what Unwind added, but not what it removed or changed inside a list. */
function pathsChangedBy({ undo }: Act): string[] {
  if (!undo || undo.type === 'finalizer') return [];
  if (undo.type === 'scale-back') return ['/spec/replicas'];
  if (undo.type !== 'patch') return ['/webhooks'];
  return undo.patch
    .filter(({ op }) => op !== 'test')
    .map(({ path }) => path.replace(/\/(\d+|-)(\/.*)?$/, ''))
    .map((path) => path.replaceAll('~1', '/').replaceAll('~0', '~'));
}
