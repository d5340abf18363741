import { createHash, randomUUID } from 'node:crypto';
import type { DnsRecord } from '../../model/cloud/findings.ts';
import type { Note } from '../../model/execution/report.ts';
import { isHookJob } from '../../model/hooks/job-manifest.ts';
import { nameKey, type KubeObject } from '../../model/kubernetes/object.ts';
import { identify } from '../../model/resource.ts';
import { provenanceOf } from '../../model/snapshot/provenance.ts';
import { holdsSecrets, isRegenerated, toStored } from '../../model/snapshot/restorable.ts';
import { count } from '../../model/text.ts';
import type { ActivityContext } from '../dependencies.ts';
import type { ObservedState } from '../teardown/observe.ts';
import type { TeardownState } from '../teardown/state.ts';
import { renewSnapshot } from './expiry.ts';
import { forEachManifest } from './manifests.ts';
import { mustStore, partDoc, readParts, toSaved, type Part, type SavedObject } from './parts.ts';
import { saveEdits } from './save-edits.ts';

const PART = { objects: 500, characters: 4 * 1024 * 1024 };
/** An ordinary teardown never stands still for this long, and so pays nothing for the checks of a wait. */
const WAIT_MS = 10_000;

function hasWaited({ approvals, journal }: TeardownState): boolean {
  return approvals.all.length > 0 || Date.now() - journal.ledger.lastProgressAt > WAIT_MS;
}

/** Archives whatever must go, as it is now. It runs before every write, and must succeed. */
export async function takeSnapshot(
  context: ActivityContext,
  teardown: TeardownState,
  seen: ObservedState,
): Promise<Note[]> {
  const { ledger } = teardown.journal;
  const waited = hasWaited(teardown);
  // Nothing more is deleted on the strength of a snapshot that was damaged meanwhile.
  if (waited) await readParts(context.archive, teardown.request.id, ledger, () => []);
  const editable = seen.plan.toDelete.filter(({ deletedAt }) => waited || !deletedAt);
  await saveEdits(context, teardown, seen, editable);
  return saveNew(context, teardown, seen, seen.plan.toDelete);
}

/** While a teardown waits, an object can be changed and then go with its owner, with no write of Unwind's. */
export async function refreshSnapshot(
  context: ActivityContext,
  teardown: TeardownState,
  seen: ObservedState,
): Promise<void> {
  const { ledger } = teardown.journal;
  if (ledger.saved.size === 0 || !hasWaited(teardown)) return;
  await saveEdits(context, teardown, seen, seen.plan.toDelete);
  const names = new Set(
    [...ledger.saved].flatMap((uid) => ledger.seen.get(uid) ?? []).map(nameKey),
  );
  const replacements = seen.plan.toDelete.filter((object) => names.has(nameKey(object)));
  await saveNew(context, teardown, seen, replacements);
}

const versionOf = ({ raw }: DnsRecord) =>
  createHash('sha256')
    .update(JSON.stringify([raw]))
    .digest('hex')
    .slice(0, 16);

/** Saves the candidates that the snapshot lacks, and the DNS records that are new or have changed. */
async function saveNew(
  context: ActivityContext,
  { request, journal }: TeardownState,
  { api, env, cloud }: ObservedState,
  candidates: KubeObject[],
): Promise<Note[]> {
  const { archive, config, signal } = context;
  const { saved, savedVersions } = journal.ledger;
  const { encryptionKey } = config.snapshots;
  const objects = candidates.filter(
    (object) =>
      !saved.has(object.uid) && !isRegenerated(object, env.inventory) && !isHookJob(object),
  );
  const dnsRecords = cloud.dnsRecords.filter(
    (record) => savedVersions.get(record.resource.uid) !== versionOf(record),
  );
  if (objects.length + dnsRecords.length === 0) return [];

  const now = Date.now();
  // First, so that no part is ever stored that would not expire.
  await mustStore(renewSnapshot(context, request.id));
  const snapshotParts: string[] = [];
  const writePart = (part: Part) => {
    const name = `${now}-${randomUUID()}`;
    snapshotParts.push(name);
    return mustStore(archive.write(partDoc(request.id, name), part));
  };

  const leftOut = encryptionKey ? [] : objects.filter(holdsSecrets);
  const buffer: SavedObject[] = leftOut.map((secret) => ({ resource: identify(secret) }));
  const toRead = encryptionKey ? objects : objects.filter((object) => !holdsSecrets(object));
  let characters = 0;
  if (api) {
    await forEachManifest(api, toRead, signal, async (object, manifest) => {
      const stored = toStored(object, manifest);
      const one = toSaved(object, stored, provenanceOf(manifest), encryptionKey);
      buffer.push(one);
      characters += JSON.stringify(one).length;
      if (buffer.length < PART.objects && characters < PART.characters) return;
      characters = 0;
      await writePart({ objects: buffer.splice(0), dnsRecords: [] });
    });
  }
  await writePart({ objects: buffer, dnsRecords });

  const first = saved.size === 0;
  await journal.append({
    saved: [...objects, ...dnsRecords.map(({ resource }) => resource)].map(({ uid }) => uid),
    savedVersions: [
      ...objects.map((object) => object.resourceVersion),
      ...dnsRecords.map(versionOf),
    ],
    snapshotParts,
  });
  const what = `${count(toRead.length, 'object')}${dnsRecords.length > 0 ? ` and ${count(dnsRecords.length, 'DNS record')}` : ''}`;
  const without =
    leftOut.length > 0
      ? `; ${count(leftOut.length, 'Secret')} left out, as no snapshots.encryptionKey is set`
      : '';
  return first ? [{ type: 'step', message: `Saved a snapshot of ${what}${without}` }] : [];
}
