// Creates a hook's Job or Pod, waits for it, and removes it. After creation it is known by its UID.
import { setTimeout as sleep } from 'node:timers/promises';
import { HookFailure } from '../../model/hooks/hook.ts';
import { completionOf, type WorkloadStatus } from '../../model/hooks/workload-status.ts';
import { describe } from '../../model/resource.ts';
import { hasStatus, KubeError, Unreachable, type KubeApi } from '../kubernetes/api.ts';
import { collectionPath, objectPath, type Address, type Collection } from '../kubernetes/paths.ts';
import { workloadOutput } from './workload-output.ts';

export type Created = Address & { kind: string; uid: string };

interface Stored {
  kind: string;
  metadata: { name: string; uid: string; deletionTimestamp?: string };
  status?: WorkloadStatus;
}

const POLL_MS = { first: 200, most: 2000 };
/** The default grace period of a pod, and a little more. */
const DELETION_MS = 40_000;

export async function createObject(
  api: KubeApi,
  collection: Collection,
  manifest: unknown,
): Promise<Created> {
  const { apiVersion, plural, namespace } = collection;
  const { kind, metadata } = await api.call<Stored>(collectionPath(collection), {
    method: 'POST',
    // A misspelt field would otherwise be dropped without a word.
    query: { fieldValidation: 'Strict' },
    body: manifest,
  });
  return { apiVersion, plural, namespace, kind, name: metadata.name, uid: metadata.uid };
}

/** Returns once the Job or Pod has succeeded. Otherwise it throws, and leaves it as it is. */
export async function waitForCompletion(
  api: KubeApi,
  created: Created,
  signal: AbortSignal,
): Promise<void> {
  const fail = async (what: string) =>
    new HookFailure(`${describe(created)} ${what}`, await workloadOutput(api, created));
  for (let pauseMs = POLL_MS.first; !signal.aborted; pauseMs *= 1.2) {
    const stored = await read(api, created, signal).catch((error: unknown) => {
      // The Job runs on while the API server is away.
      if (signal.aborted || isPassing(error)) return 'unknown' as const;
      throw error;
    });
    if (!stored) throw await fail('was deleted before it was seen to finish.');
    const completion = stored === 'unknown' ? undefined : completionOf(stored.status);
    if (completion?.succeeded) return;
    if (completion) throw await fail(`failed${completion.cause ? `: ${completion.cause}` : '.'}`);
    await sleep(Math.min(pauseMs, POLL_MS.most), undefined, { signal }).catch(() => undefined);
  }
  throw await fail('did not finish.');
}

/** Deletes it and its pods. False if it was still there when the wait ran out. */
export async function deleteAndWait(
  api: KubeApi,
  created: Created,
  waitMs = DELETION_MS,
): Promise<boolean> {
  // In the foreground, a Job stays until its pods have stopped, so a retry cannot overlap with it.
  const propagationPolicy = created.kind === 'Job' ? 'Foreground' : 'Background';
  const body = { preconditions: { uid: created.uid }, propagationPolicy };
  try {
    await api.call(objectPath(created), { method: 'DELETE', body });
  } catch (error) {
    if (hasStatus(error, 404, 409)) return true;
    throw error;
  }
  for (const deadline = Date.now() + waitMs; await read(api, created); await sleep(POLL_MS.first))
    if (Date.now() >= deadline) return false;
  return true;
}

/** Undefined once it has gone, even if another has taken its name. */
async function read(api: KubeApi, created: Created, signal?: AbortSignal) {
  try {
    const stored = await api.call<Stored>(objectPath(created), { signal });
    return stored.metadata.uid === created.uid ? stored : undefined;
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

export function isPassing(error: unknown): boolean {
  return (
    error instanceof Unreachable ||
    (error instanceof KubeError && (error.status >= 500 || error.status === 429))
  );
}
