import type { DnsRecord } from '../../model/cloud/findings.ts';
import { messageOf } from '../../model/errors.ts';
import type { Ledger } from '../../model/execution/ledger.ts';
import { EXPOSURE_TYPES, toExposure } from '../../model/kubernetes/exposures.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import type { RestoreReport } from '../../model/receipt.ts';
import { explained } from '../../model/resource.ts';
import { listOf } from '../../model/text.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { Reader } from '../kubernetes/reader.ts';
import { isCloudHostname } from '../providers/lookup.ts';
import type { DnsService } from '../providers/provider.ts';

const addressesOf = (objects: KubeObject[]) =>
  new Set(objects.flatMap((object) => toExposure(object, 'goes').addresses));

/** A balancer's address counts as released unless an object in the cluster has it today. */
export async function releasedAddresses(
  api: KubeApi,
  saved: KubeObject[],
  ledger: Ledger,
): Promise<(address: string) => boolean> {
  const reader = await Reader.open(api);
  const kinds = reader.inventory.kinds.filter(({ type }) => EXPOSURE_TYPES.includes(type));
  await reader.read(kinds, false, () => ({ full: true }));
  const [before, now] = [addressesOf(saved), addressesOf(reader.inventory.all)];
  const deleted = new Set(
    [...ledger.findings.values()].flatMap(({ resource, addresses = [] }) =>
      ledger.gone.has(resource.uid) ? addresses : [],
    ),
  );
  return (address) =>
    deleted.has(address) ||
    (!now.has(address) && (before.has(address) || isCloudHostname(address)));
}

export interface DnsRestore {
  dns: DnsService | undefined;
  ledger: Ledger;
  isReleased: (address: string) => boolean;
  report: RestoreReport;
  signal: AbortSignal;
}

export async function restoreDns(
  records: DnsRecord[],
  { dns, ledger, isReleased, report, signal }: DnsRestore,
): Promise<void> {
  const dangles = ({ values }: DnsRecord) =>
    values.some((value) => isReleased(value.replace(/^dualstack\./, '')));
  const dangling = new Set(records.filter(dangles).map(({ resource }) => resource.uid));
  const vouchesForDangling = ({ resource }: DnsRecord) =>
    ledger.findings.get(resource.uid)?.after.some(({ uid }) => dangling.has(uid));

  for (const record of records) {
    const { resource, values } = record;
    if (dangles(record)) {
      report.cannotRestore.push(
        explained(
          resource,
          `It pointed at ${listOf(values)}, which no longer serves this cluster, so someone else could get that address. external-dns publishes a new record.`,
        ),
      );
    } else if (vouchesForDangling(record)) {
      report.skipped.push(explained(resource, 'external-dns writes it along with the new record.'));
    } else {
      try {
        if (!dns) throw new Error('The cluster has no dns settings any more.');
        if ((await dns.create(record, signal)) === 'created') report.restored.push(resource);
        else
          report.skipped.push(
            explained(resource, 'A record of this name already exists, and was not overwritten.'),
          );
      } catch (error) {
        report.failed.push(explained(resource, messageOf(error)));
      }
    }
  }
}
