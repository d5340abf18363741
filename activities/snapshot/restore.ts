import type { DnsRecord } from '../../model/cloud/findings.ts';
import { messageOf } from '../../model/errors.ts';
import type { Ledger } from '../../model/execution/ledger.ts';
import { nameKey } from '../../model/kubernetes/object.ts';
import { settingsFor } from '../../model/policy.ts';
import type { RestoreReport } from '../../model/receipt.ts';
import { describe, explained, isManagedCluster } from '../../model/resource.ts';
import type { RestoreRequest } from '../../model/run.ts';
import { whyNotAgain } from '../../model/snapshot/restorable.ts';
import { count, listOf } from '../../model/text.ts';
import type { Pass, PassInput } from '../../workflows/pass.ts';
import { restoreReportDoc, snapshotIndexDoc } from '../archive/documents.ts';
import type { Context } from '../dependencies.ts';
import { NAMESPACES } from '../kubernetes/paths.ts';
import { list } from '../kubernetes/read.ts';
import { identifyCluster } from '../kubernetes/survey.ts';
import { connect } from '../runs/connect.ts';
import { Journal } from '../runs/journal.ts';
import { takeBack } from '../runs/take-back.ts';
import { pinsDoc } from '../teardown/documents.ts';
import { readParts, unseal, type SavedObject } from './parts.ts';
import { recreate, type Entry } from './recreate.ts';

export async function restoreSnapshot(
  context: Context,
  { request }: PassInput<RestoreRequest>,
): Promise<Pass> {
  const { archive, config, signal } = context;
  const { teardownId, spec } = request;
  const index = await archive.find(snapshotIndexDoc(teardownId));
  if (!index || Date.parse(index.expiresAt) <= Date.now())
    return { ending: 'refused', message: 'The snapshot has expired.' };
  const [pins, journal, parts] = await Promise.all([
    archive.read(pinsDoc(teardownId)),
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
  if ((await identifyCluster(api)).uid !== pins.cluster?.uid) {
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
  await recreate(api, entries, report, signal);
  const edits = ledger
    .applied('edit')
    .map(({ act }) => act)
    .filter(({ undo }) => undo);
  for (const { act, outcome, message } of await takeBack(api, journal, edits)) {
    if (outcome === 'rejected')
      report.failed.push(explained(act.target, `"${act.change}" could not be undone: ${message}`));
  }
  await restoreDns(
    context,
    request,
    parts.flatMap(({ dnsRecords }) => dnsRecords),
    ledger,
    report,
  );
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

  const { restored, skipped, failed, cannotRestore } = report;
  const message = `Restored ${count(restored.length, 'resource')}; ${skipped.length} skipped, ${failed.length} failed, ${cannotRestore.length} cannot be brought back.`;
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

async function restoreDns(
  context: Context,
  { spec }: RestoreRequest,
  records: DnsRecord[],
  ledger: Ledger,
  report: RestoreReport,
): Promise<void> {
  if (records.length === 0) return;
  const { dns } = await context.clouds.forCluster(settingsFor(context.config, spec.cluster));
  const released = new Set(
    [...ledger.findings.values()].flatMap(({ resource, addresses = [] }) =>
      ledger.gone.has(resource.uid) ? addresses : [],
    ),
  );
  const dangles = ({ values }: DnsRecord) =>
    values.some((value) => released.has(value.replace(/^dualstack\./, '')));
  const dangling = new Set(records.filter(dangles).map(({ resource }) => resource.uid));
  const vouchesForDangling = ({ resource }: DnsRecord) =>
    ledger.findings.get(resource.uid)?.after.some(({ uid }) => dangling.has(uid));

  for (const record of new Map(records.map((each) => [each.resource.uid, each])).values()) {
    const { resource, values } = record;
    if (dangles(record)) {
      report.cannotRestore.push(
        explained(
          resource,
          `It pointed at ${listOf(values)}, which is gone, and someone else could get that address. external-dns publishes a new record.`,
        ),
      );
    } else if (vouchesForDangling(record)) {
      report.skipped.push(explained(resource, 'external-dns writes it along with the new record.'));
    } else {
      try {
        if (!dns) throw new Error('The cluster has no dns settings any more.');
        if ((await dns.create(record, context.signal)) === 'created')
          report.restored.push(resource);
        else
          report.skipped.push(
            explained(resource, 'One of that name is there, and was left as it is.'),
          );
      } catch (error) {
        report.failed.push(explained(resource, messageOf(error)));
      }
    }
  }
}
