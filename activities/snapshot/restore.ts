import { settingsFor } from '../../model/policy.ts';
import type { RestoreReport } from '../../model/receipt.ts';
import { describe, explained, isManagedCluster } from '../../model/resource.ts';
import type { RestoreRequest } from '../../model/run.ts';
import { savedObject } from '../../model/snapshot/restorable.ts';
import { lastOfEachRecord } from '../../model/snapshot/versions.ts';
import { hasExpiredByAnnotation } from '../../model/sweep/expiry.ts';
import { pullRequestWarnings } from '../../model/sweep/pull-request.ts';
import { count, listOf } from '../../model/text.ts';
import type { ReconcileResult, ReconcileInput } from '../../workflows/activities.ts';
import { restoreReportDoc, snapshotIndexDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { releasesNotRestored, withoutSupersededRecords } from '../helm/restore.ts';
import { NAMESPACES } from '../kubernetes/paths.ts';
import { list } from '../kubernetes/read.ts';
import { identifyCluster } from '../kubernetes/list-cluster.ts';
import { connect } from '../runs/connect.ts';
import { Journal } from '../runs/journal.ts';
import { undoEdits } from '../runs/undo-edits.ts';
import { plannedUidsDoc } from '../teardown/documents.ts';
import { findCoveringTeardown } from '../teardown/scope-locks.ts';
import { entriesToRestore } from './entries.ts';
import { LargeData } from './large-data.ts';
import { readParts } from './parts.ts';
import { recreate } from './recreate.ts';
import { findRedeployed } from './redeployed.ts';
import { releasedAddresses, restoreDns } from './restore-dns.ts';

export async function restoreSnapshot(
  context: ActivityContext,
  { request }: ReconcileInput<RestoreRequest>,
): Promise<ReconcileResult> {
  const { archive, config, signal } = context;
  const { teardownId, spec } = request;
  const index = await archive.find(snapshotIndexDoc(teardownId));
  if (!index || Date.parse(index.expiresAt) <= Date.now())
    return { ending: 'refused', message: `The snapshot of ${teardownId} has expired.` };
  const [plannedUids, journal] = await Promise.all([
    archive.read(plannedUidsDoc(teardownId)),
    Journal.open(archive, teardownId),
  ]);
  const { ledger } = journal;
  const large = new LargeData(archive, teardownId, config.snapshots.encryptionKey);
  const parts = await readParts(archive, teardownId, ledger, large.leaveOut);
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
  const covered = await findCoveringTeardown(context, request, plannedUids);
  if (covered) {
    const message = `${covered} It would delete what is restored, so cancel it or let it end first.`;
    return { ending: 'refused', message };
  }
  const namespaces = await list(api, NAMESPACES);
  const names = new Set(plannedUids.scope.namespaces.map(({ name }) => name));
  const going = namespaces.find(
    ({ uid, name, deletedAt }) => deletedAt && (ledger.seen.has(uid) || names.has(name)),
  );
  if (going)
    return {
      ending: 'refused',
      message: `${describe(going)} is still being deleted, and takes no new objects. Finish its teardown first.`,
    };

  const report: RestoreReport = { restored: [], skipped: [], failed: [], cannotRestore: [] };
  const redeployed = await findRedeployed(api, plannedUids.scope, namespaces, {
    since: index.takenAt,
    deleted: ledger.saved,
  });
  const stored = entriesToRestore(parts, ledger, config.snapshots.encryptionKey, report);
  const entries = await withoutSupersededRecords(api, stored, ledger.saved, report);
  await recreate(api, entries, { restoreId: request.id, report, large, signal });
  const edits = ledger
    .applied('edit')
    .map(({ act }) => act)
    .filter(({ undo }) => undo);
  for (const { act, outcome, message } of await undoEdits(api, journal, edits)) {
    if (outcome === 'rejected')
      report.failed.push(explained(act.target, `"${act.change}" could not be undone: ${message}`));
  }
  const objects = entries.map(({ resource, manifest }) => savedObject(resource, manifest));
  const records = lastOfEachRecord(parts.flatMap(({ dnsRecords }) => dnsRecords));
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

  const expired = objects.filter(
    (object) => object.type === 'Namespace' && hasExpiredByAnnotation(object, api.now),
  );
  const expiryWarnings =
    expired.length === 0
      ? []
      : [
          `The expiry of ${listOf(expired.map(describe))} has passed, so a sweep would delete it again: run unwind extend.`,
        ];
  const warnings = [
    ...redeployed.map(({ warning }) => warning),
    ...expiryWarnings,
    ...releasesNotRestored(report),
    ...pullRequestWarnings(objects, config),
  ];
  await archive.write(restoreReportDoc(request.id), { ...report, warnings });

  const { restored, skipped, failed, cannotRestore } = report;
  const message = [
    `Restored ${count(restored.length, 'resource')}; ${skipped.length} skipped, ${failed.length} failed, ${cannotRestore.length} cannot be brought back.`,
    ...(redeployed.length > 0
      ? [
          `Warning: ${listOf(redeployed.map(({ namespace }) => namespace))} had been deployed again, so old objects now stand beside new ones.`,
        ]
      : []),
    ...expiryWarnings,
  ].join(' ');
  return { ending: failed.length > 0 ? 'incomplete' : 'completed', message };
}
