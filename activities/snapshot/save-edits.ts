import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { withLaterEdits } from '../../model/snapshot/edits.ts';
import { provenanceOf } from '../../model/snapshot/provenance.ts';
import { holdsSecrets, toStored } from '../../model/snapshot/restorable.ts';
import type { ActivityContext } from '../dependencies.ts';
import type { ObservedState } from '../teardown/observe.ts';
import type { TeardownState } from '../teardown/state.ts';
import { LargeData } from './large-data.ts';
import { forEachManifest } from './manifests.ts';
import { manifestIn, mustStore, partDoc, readParts, toSaved } from './parts.ts';

/** The resourceVersion that was last compared. In the journal, it would grow with every status update. */
const compared = new LRUCache<string, string>({ max: 50_000 });

/** An object's edits overwrite one part, whose name sorts after those of first versions. */
const partNameOf = (uid: string) =>
  `edited-${createHash('sha256').update(uid).digest('hex').slice(0, 24)}`;

/** Saves again those of the candidates that someone has edited since they were saved. */
export async function saveEdits(
  { archive, config, signal }: ActivityContext,
  { request, journal }: TeardownState,
  { api, env }: ObservedState,
  candidates: KubeObject[],
): Promise<void> {
  const { ledger } = journal;
  const { encryptionKey } = config.snapshots;
  const keyOf = ({ uid }: KubeObject) => `${request.id}/${uid}`;
  const changed = candidates.filter(
    (object) =>
      ledger.saved.has(object.uid) &&
      ledger.savedVersions.get(object.uid) !== object.resourceVersion &&
      compared.get(keyOf(object)) !== object.resourceVersion &&
      (encryptionKey || !holdsSecrets(object)),
  );
  if (!api || changed.length === 0) return;

  const large = new LargeData(archive, request.id, encryptionKey);
  const parts = await readParts(archive, request.id, ledger, large.leaveOut);
  const objects = parts.flatMap((part) => part.objects);
  const saved = new Map(objects.map((object) => [object.resource.uid, object]));
  const controllersFinalizing = (uid: string) =>
    ledger.gone.has(uid) || env.inventory.get(uid)?.deletedAt
      ? (saved.get(uid)?.controllers ?? [])
      : [];
  const finalizing = new Set([...saved.keys()].flatMap(controllersFinalizing));
  const acts = Map.groupBy(
    ledger.applied().map(({ act }) => act),
    ({ target }) => target.uid,
  );
  const snapshotParts: string[] = [];
  await forEachManifest(api, changed, signal, async (object, live) => {
    const earlier = saved.get(object.uid);
    const opened = earlier && manifestIn(earlier, encryptionKey);
    const before = opened && { ...opened, ...(await large.read(earlier)) };
    const own = acts.get(object.uid) ?? [];
    const family = [object, ...object.owners].map(({ uid }) => uid);
    const beingFinalized = family.flatMap(controllersFinalizing).length > 0;
    const ownerDeleted = (before?.metadata.ownerReferences ?? []).some(
      ({ uid }) => ledger.gone.has(uid) || acts.get(uid)?.some(({ type }) => type === 'delete'),
    );
    const edited = before
      ? withLaterEdits(object, before, live, {
          acts: own,
          ownerDeleted,
          finalizing,
          beingFinalized,
        })
      : toStored(object, live);
    if (!edited) return;
    // Its managedFields no longer show the finalizers that have been taken off.
    const { author, userFinalizers, controllers, appliedByHelm } =
      earlier && (object.deletedAt || own.length > 0) ? earlier : provenanceOf(live);
    const provenance = { author, userFinalizers, controllers, appliedByHelm };
    const again = toSaved(object, edited, provenance, encryptionKey);
    const name = partNameOf(object.uid);
    await mustStore(archive.write(partDoc(request.id, name), { objects: [again], dnsRecords: [] }));
    if (!ledger.snapshotParts.has(name)) snapshotParts.push(name);
  });
  if (snapshotParts.length > 0) await journal.append({ snapshotParts });
  for (const object of changed) compared.set(keyOf(object), object.resourceVersion);
}
