import type { Ledger } from '../../model/execution/ledger.ts';
import type { Manifest } from '../../model/kubernetes/object.ts';
import type { RestoreReport } from '../../model/receipt.ts';
import { explained } from '../../model/resource.ts';
import { finalizersToRestore, whyNotAgain } from '../../model/snapshot/restorable.ts';
import { versionsToRestore } from '../../model/snapshot/versions.ts';
import { manifestIn, type Part, type SavedObject } from './parts.ts';
import type { Entry } from './recreate.ts';

/** The objects to create. Whatever the snapshot holds that will not be created goes into the report. */
export function entriesToRestore(
  parts: Part[],
  ledger: Ledger,
  key: string | undefined,
  report: RestoreReport,
): Entry[] {
  const { chosen, sameAs } = versionsToRestore(
    parts.flatMap(({ objects }) => objects),
    ledger,
  );
  const forced = [...new Set(ledger.applied('force').map(({ act }) => act.finalizer))];
  return chosen.flatMap((saved) => {
    const manifest = open(saved, ledger, key, report);
    if (!manifest) return [];
    const finalizers = finalizersToRestore(manifest, saved.userFinalizers, forced);
    const ownerReferences = manifest.metadata.ownerReferences?.map((owner) => ({
      ...owner,
      uid: sameAs.get(owner.uid) ?? owner.uid,
    }));
    const metadata = { ...manifest.metadata, finalizers, ownerReferences };
    const { resource, appliedByHelm, dataIn } = saved;
    return [{ resource, appliedByHelm, dataIn, manifest: { ...manifest, metadata } }];
  });
}

function open(
  saved: SavedObject,
  ledger: Ledger,
  key: string | undefined,
  report: RestoreReport,
): Manifest | undefined {
  const { resource, manifest, sealed } = saved;
  const deleted = ledger.gone.has(resource.uid);
  const lost = (reason: string) => {
    if (deleted) report.cannotRestore.push(explained(resource, reason));
    return undefined;
  };
  if (resource.kind === 'PersistentVolume') return lost('Its volume data is gone.');
  if (!manifest && !sealed)
    return lost(
      'Secrets and private keys are left out of snapshots unless snapshots.encryptionKey is set.',
    );
  const opened = manifestIn(saved, key);
  if (!opened) {
    report.failed.push(
      explained(
        resource,
        'It was encrypted with a snapshots.encryptionKey that is not the one configured.',
      ),
    );
    return undefined;
  }
  const skip = whyNotAgain(resource, opened);
  if (skip) report.skipped.push(explained(resource, skip));
  if (resource.kind === 'PersistentVolumeClaim')
    lost(
      'The claim comes back empty: volume data is not in a snapshot. A retained volume can be bound again by hand.',
    );
  return skip ? undefined : opened;
}
