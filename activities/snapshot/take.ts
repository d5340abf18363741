import { randomUUID } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/activity';
import pLimit from 'p-limit';
import { messageOf } from '../../model/errors.ts';
import type { Note } from '../../model/execution/report.ts';
import type { KubeObject, Manifest } from '../../model/kubernetes/object.ts';
import { identify } from '../../model/resource.ts';
import { holdsSecrets, isRegenerated, toStored } from '../../model/snapshot/restorable.ts';
import { count } from '../../model/text.ts';
import type { ActivityContext } from '../dependencies.ts';
import { hasStatus, type KubeApi } from '../kubernetes/api.ts';
import { collectionPath, objectPath } from '../kubernetes/paths.ts';
import { pages } from '../kubernetes/read.ts';
import type { Journal } from '../runs/journal.ts';
import type { ObservedState } from '../teardown/observe.ts';
import { renewSnapshot } from './expiry.ts';
import { partDoc, seal, type Part, type SavedObject } from './parts.ts';

const PART_SIZE = 500;

/** Archives whatever must go and is not yet saved. It runs before every write, and must succeed. */
export async function takeSnapshot(
  context: ActivityContext,
  teardownId: string,
  journal: Journal,
  seen: ObservedState,
): Promise<Note[]> {
  const { archive, config, signal } = context;
  const { saved } = journal.ledger;
  const { encryptionKey } = config.snapshots;
  const { inventory } = seen.env;
  const objects = seen.plan.toDelete.filter(
    (object) => !saved.has(object.uid) && !isRegenerated(object, inventory),
  );
  const dnsRecords = seen.cloud.dnsRecords.filter(({ resource }) => !saved.has(resource.uid));
  if (objects.length + dnsRecords.length === 0) return [];

  const store = (write: Promise<void>) =>
    write.catch((error: unknown) => {
      throw ApplicationFailure.nonRetryable(
        `The snapshot could not be stored, so nothing more is deleted: ${messageOf(error)}`,
      );
    });
  const now = Date.now();
  // First, so that no part is ever stored that would not expire.
  await store(renewSnapshot(context, teardownId));
  const writePart = (part: Part) =>
    store(archive.write(partDoc(teardownId, `${now}-${randomUUID()}`), part));

  const secrets = objects.filter(holdsSecrets);
  const leftOut = encryptionKey ? [] : secrets;
  const buffer: SavedObject[] = leftOut.map((secret) => ({ resource: identify(secret) }));
  const toRead = encryptionKey ? objects : objects.filter((object) => !holdsSecrets(object));
  await pLimit(4).map(Map.groupBy(toRead, collectionPath).values(), async (group) => {
    for await (const [object, manifest] of seen.api ? manifestsOf(seen.api, group, signal) : []) {
      const [resource, stored] = [identify(object), toStored(object, manifest)];
      const sealed =
        holdsSecrets(object) && encryptionKey && seal(stored, object.uid, encryptionKey);
      buffer.push(sealed ? { resource, sealed } : { resource, manifest: stored });
      if (buffer.length >= PART_SIZE)
        await writePart({ objects: buffer.splice(0), dnsRecords: [] });
    }
  });
  await writePart({ objects: buffer, dnsRecords });

  const first = saved.size === 0;
  await journal.append({
    saved: [...objects, ...dnsRecords.map(({ resource }) => resource)].map(({ uid }) => uid),
  });
  const what = `${count(toRead.length, 'object')}${dnsRecords.length > 0 ? ` and ${count(dnsRecords.length, 'DNS record')}` : ''}`;
  const without =
    leftOut.length > 0
      ? `; ${count(leftOut.length, 'Secret')} left out, as no snapshots.encryptionKey is set`
      : '';
  return first ? [{ type: 'step', message: `Saved a snapshot of ${what}${without}` }] : [];
}

/** The objects of one collection, in full. One that has gone since the look needs no saving. */
async function* manifestsOf(
  api: KubeApi,
  group: KubeObject[],
  signal: AbortSignal,
): AsyncGenerator<[KubeObject, Manifest]> {
  const wanted = new Map(group.map((object) => [object.uid, object]));
  const [first] = group;
  if (!first) return;
  // A cluster-scoped collection is mostly other people's.
  if (!first.namespace) {
    for (const object of group) {
      const manifest = await api
        .call<Manifest>(objectPath(object), { signal })
        .catch((error: unknown) => {
          if (!hasStatus(error, 404)) throw error;
        });
      if (manifest?.metadata.uid === object.uid) yield [object, manifest];
    }
    return;
  }
  for await (const { items } of pages(api, first, { signal })) {
    for (const item of items) {
      const object = wanted.get(item.metadata.uid ?? '');
      if (object) yield [object, item];
    }
  }
}
