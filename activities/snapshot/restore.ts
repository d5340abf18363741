import type { Ledger } from '../../model/execution/ledger.ts';
import { nameKey } from '../../model/kubernetes/object.ts';
import { settingsFor } from '../../model/policy.ts';
import type { RestoreReport } from '../../model/receipt.ts';
import { describe, explained, isManagedCluster } from '../../model/resource.ts';
import type { RestoreRequest } from '../../model/run.ts';
import { savedObject, whyNotAgain } from '../../model/snapshot/restorable.ts';
import { hasExpiredByMark } from '../../model/sweep/expiry.ts';
import { count, listOf } from '../../model/text.ts';
import type { ReconcileResult, ReconcileInput } from '../../workflows/activities.ts';
import { restoreReportDoc, snapshotIndexDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { NAMESPACES } from '../kubernetes/paths.ts';
import { list } from '../kubernetes/read.ts';
import { identifyCluster } from '../kubernetes/list-cluster.ts';
import { connect } from '../runs/connect.ts';
import { Journal } from '../runs/journal.ts';
import { undoEdits } from '../runs/undo-edits.ts';
import { plannedUidsDoc } from '../teardown/documents.ts';
import { readParts, unseal, type SavedObject } from './parts.ts';
import { recreate, type Entry } from './recreate.ts';
import { releasedAddresses, restoreDns } from './restore-dns.ts';

export async function restoreSnapshot(
  context: ActivityContext,
  { request }: ReconcileInput<RestoreRequest>,
): Promise<ReconcileResult> {
  const { archive, config, signal } = context;
  const { teardownId, spec } = request;
  const index = await archive.find(snapshotIndexDoc(teardownId));
  if (!index || Date.parse(index.expiresAt) <= Date.now())
    return { ending: 'refused', message: 'The snapshot has expired.' };
  const [plannedUids, journal, parts] = await Promise.all([
    archive.read(plannedUidsDoc(teardownId)),
    Journal.open(archive, teardownId),
    readParts(archive, teardownId),
  ]);
  const { ledger } = journal;
  if (ledger.applied('delete').some(({ act }) => isManagedCluster(act.target))) {
    return {
      ending: 'refused',
      message: 'The cluster itself was deleted, and a cluster cannot be brought back.',
    };
  }
  const api = await connect(context, spec.cluster);
  if ((await identifyCluster(api)).uid !== plannedUids.cluster?.uid) {
    return {
      ending: 'refused',
      message: 'This is not the cluster that the snapshot was taken from.',
    };
  }
  const going = (await list(api, NAMESPACES)).find(
    ({ uid, deletedAt }) => deletedAt && ledger.seen.has(uid),
  );
  if (going)
    return {
      ending: 'refused',
      message: `${describe(going)} is still being deleted, and takes no new objects. Finish its teardown first.`,
    };

  const report: RestoreReport = { restored: [], skipped: [], failed: [], cannotRestore: [] };
  // Of an object that kept coming back, the first is the one that the user had.
  const saved = [
    ...Map.groupBy(
      parts.flatMap(({ objects }) => objects),
      ({ resource }) => nameKey(resource),
    ).values(),
  ];
  const entries = saved.flatMap(([first]) =>
    first ? open(first, ledger, config.snapshots.encryptionKey, report) : [],
  );
  await recreate(api, entries, { restoreId: request.id, report, signal });
  const edits = ledger
    .applied('edit')
    .map(({ act }) => act)
    .filter(({ undo }) => undo);
  for (const { act, outcome, message } of await undoEdits(api, journal, edits)) {
    if (outcome === 'rejected')
      report.failed.push(explained(act.target, `"${act.change}" could not be undone: ${message}`));
  }
  const objects = entries.map(({ resource, manifest }) => savedObject(resource, manifest));
  const records = parts.flatMap(({ dnsRecords }) => dnsRecords);
  if (records.length > 0) {
    const { dns } = await context.clouds.forCluster(settingsFor(config, spec.cluster));
    const isReleased = await releasedAddresses(api, objects, ledger);
    await restoreDns(records, { dns, ledger, isReleased, report, signal });
  }
  for (const resource of ledger.seen.values()) {
    if (
      resource.system === 'kubernetes' ||
      resource.kind.startsWith('Dns') ||
      !ledger.gone.has(resource.uid)
    )
      continue;
    report.cannotRestore.push(
      explained(
        resource,
        'Cloud resources are not brought back. A live controller makes new ones, with new addresses and no data.',
      ),
    );
  }
  await archive.write(restoreReportDoc(request.id), report);

  const expired = objects.filter(
    (object) => object.type === 'Namespace' && hasExpiredByMark(object, api.now),
  );
  const warning =
    expired.length > 0
      ? ` The expiry of ${listOf(expired.map(describe))} has passed, so a sweep would take it again: run unwind extend.`
      : '';
  const { restored, skipped, failed, cannotRestore } = report;
  const message = `Restored ${count(restored.length, 'resource')}; ${skipped.length} skipped, ${failed.length} failed, ${cannotRestore.length} cannot be brought back.${warning}`;
  return { ending: failed.length > 0 ? 'incomplete' : 'completed', message };
}

function open(
  { resource, manifest, sealed }: SavedObject,
  ledger: Ledger,
  key: string | undefined,
  report: RestoreReport,
): Entry[] {
  const deleted = ledger.gone.has(resource.uid);
  const lost = (reason: string) => {
    if (deleted) report.cannotRestore.push(explained(resource, reason));
    return [];
  };
  if (resource.kind === 'PersistentVolume') return lost('Its volume data is gone.');
  if (!manifest && !sealed)
    return lost(
      'Secrets and private keys are left out of snapshots unless snapshots.encryptionKey is set.',
    );
  const opened = manifest ?? (sealed && key ? unseal(sealed, resource.uid, key) : undefined);
  if (!opened) {
    report.failed.push(
      explained(
        resource,
        'It was encrypted with a snapshots.encryptionKey that is not the one configured.',
      ),
    );
    return [];
  }
  const skip = whyNotAgain(resource, opened);
  if (skip) report.skipped.push(explained(resource, skip));
  if (resource.kind === 'PersistentVolumeClaim')
    lost(
      'The claim comes back empty: volume data is not in a snapshot. A retained volume can be bound again by hand.',
    );
  return skip ? [] : [{ resource, manifest: opened }];
}
