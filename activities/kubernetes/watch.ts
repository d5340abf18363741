import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Manifest } from '../../model/kubernetes/object.ts';
import type { Watched } from '../../model/execution/wait.ts';
import type { KubeApi } from './api.ts';
import { noteDeletedNamespace } from './emptied-namespaces.ts';
import { collectionPath, METADATA, METADATA_LIST, NAMESPACES } from './paths.ts';
import { pages } from './pages.ts';

/** After one object lets go, the others get this long to follow, so that one listing serves them all. */
const STRAGGLERS_MS = 1000;

/**
 * Returns when the objects have gone or lost a finalizer, or after `ms`; true if all of them have.
 * It only saves polling: what really happened is for the next listing to say.
 */
export async function watchUntilReleased(
  api: KubeApi,
  objects: Watched[],
  ms: number,
  signal: AbortSignal,
): Promise<boolean> {
  const awaited = new Map(objects.map((object) => [object.uid, object]));
  const enough = new AbortController();
  const stop = AbortSignal.any([signal, enough.signal]);
  const deadline = setTimeout(() => enough.abort(), ms);
  let stragglers: NodeJS.Timeout | undefined;
  const release = (uid: string) => {
    if (!awaited.delete(uid)) return;
    if (awaited.size === 0) enough.abort();
    clearTimeout(stragglers);
    stragglers = setTimeout(() => enough.abort(), STRAGGLERS_MS);
  };
  const note = ({ metadata: { uid = '', finalizers = [] } }: Manifest) => {
    if (finalizers.length < (awaited.get(uid)?.finalizers ?? 0)) release(uid);
  };

  const follow = async ([first, ...others]: Watched[]) => {
    if (!first) return;
    const fieldSelector =
      others.length === 0 ? `metadata.name=${first.name.replace(/[\\,=]/g, '\\$&')}` : undefined;
    const absent = new Set([first, ...others].map(({ uid }) => uid));
    let resourceVersion: string | undefined;
    for await (const page of pages(api, first, {
      accept: METADATA_LIST,
      query: { fieldSelector },
      signal: stop,
    })) {
      resourceVersion = page.metadata?.resourceVersion;
      for (const item of page.items) if (absent.delete(item.metadata.uid ?? '')) note(item);
    }
    absent.forEach(release);
    const query = { watch: 'true', resourceVersion, fieldSelector };
    const areNamespaces = collectionPath(first) === collectionPath(NAMESPACES);
    const input = await api.stream(collectionPath(first), {
      accept: areNamespaces ? undefined : METADATA,
      query,
      signal: stop,
    });
    for await (const line of createInterface({ input })) {
      const { type, object } = JSON.parse(line) as { type: string; object: Manifest };
      if (type === 'DELETED' && areNamespaces) noteDeletedNamespace(object);
      if (type === 'DELETED') release(object.metadata.uid ?? '');
      else if (type === 'MODIFIED') note(object);
    }
  };

  // A watch that fails or ends early leaves the deadline to do its work.
  for (const group of Map.groupBy(objects, collectionPath).values()) follow(group).catch(() => {});
  if (!stop.aborted) await once(stop, 'abort');
  clearTimeout(deadline);
  clearTimeout(stragglers);
  signal.throwIfAborted();
  return awaited.size === 0;
}
