import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import {
  latestRecords,
  objectsListedIn,
  releaseOfRecord,
  type RecordReading,
} from '../../model/helm/record.ts';
import type { KubeObject, Manifest } from '../../model/kubernetes/object.ts';
import { hasStatus, type KubeApi } from '../kubernetes/api.ts';
import { collectionPath } from '../kubernetes/paths.ts';
import type { Page } from '../kubernetes/pages.ts';
import type { Reader } from '../kubernetes/reader.ts';
import { decodeRecord } from './decode.ts';

/** Each may unpack to many megabytes. */
const decoding = pLimit(2);
const MOST_HINTS = 50;
const MOST_RELEASES = 100;
const TOO_MANY = { unreadable: `the environment has more than ${MOST_RELEASES} releases.` };

/** Every step of a teardown lists again, and a record seldom changes. */
const readings = new LRUCache<string, RecordReading>({
  max: 2000,
  maxSize: 32 * 1024 * 1024,
  sizeCalculation: (reading) => 1 + ('size' in reading ? reading.size : 0),
  ttl: 60_000,
  ttlAutopurge: true,
  updateAgeOnGet: true,
});

/** Reads the newest record of each release in these namespaces into the inventory. */
export async function readReleaseRecords(reader: Reader, names: string[]): Promise<void> {
  const { api, inventory } = reader;
  const records = latestRecords(names.flatMap((name) => inventory.inNamespace(name)));
  const sorted = [...records].sort(([a], [b]) => a.localeCompare(b));
  for (const [key] of sorted.splice(MOST_RELEASES)) inventory.releaseRecords.set(key, TOO_MANY);
  await pLimit(8).map(sorted, async ([key, record]) => {
    const version = `${api.server} ${record.uid} ${record.resourceVersion} ${key}`;
    const reading = readings.get(version) ?? (await read(api, record, version));
    if (reading) inventory.releaseRecords.set(key, reading);
  });
  if (inventory.unsearched.size > 0) await followManifests(reader, names);
}

async function read(api: KubeApi, record: KubeObject, version: string) {
  let items: (Manifest & { data?: { release?: string } })[];
  try {
    // A listing, so that a plan needs no verb beyond `list`.
    const query = { fieldSelector: `metadata.name=${record.name}` };
    items = (await api.call<Page<Manifest>>(collectionPath(record), { query })).items ?? [];
  } catch (error) {
    if (hasStatus(error, 403)) return { unreadable: `it may not be read: ${error.message}` };
    throw error;
  }
  const stored = items.find(({ metadata }) => metadata.uid === record.uid);
  if (!stored) return undefined;
  const { release = '' } = stored.data ?? {};
  const encoded = record.type === 'Secret' ? String(Buffer.from(release, 'base64')) : release;
  const reading = await decoding(() => decodeRecord(encoded, releaseOfRecord(record)));
  readings.set(version, reading);
  return reading;
}

/** Where a kind cannot be listed across the cluster, a manifest says in which namespaces to look. */
async function followManifests(reader: Reader, names: string[]): Promise<void> {
  const { kinds, releaseRecords, unsearched } = reader.inventory;
  const hints = new Map(
    [...releaseRecords.values()]
      .flatMap(objectsListedIn)
      .filter(({ type, namespace }) => unsearched.has(type) && !names.includes(namespace ?? ''))
      .filter((object) => reader.inventory.namespaceOf(object))
      .map((object) => [`${object.type} ${object.namespace}`, object]),
  );
  await Promise.all(
    [...hints.values()].slice(0, MOST_HINTS).map(({ type, namespace }) =>
      reader.read(
        kinds.filter((kind) => kind.type === type && kind.namespaced),
        false,
        () => ({ namespace, full: true }),
      ),
    ),
  );
}
