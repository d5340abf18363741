// Pairs records with their ownership records. One ownership name can fit two records:
// `a-team.example.com` is typed for `team.example.com`, and untyped for `a-team.example.com`.
import type { DnsRecord } from '../findings.ts';
import { parseLabels, sameLabels, type Labels } from './labels.ts';
import { ownershipNames, type Naming } from './names.ts';

export interface Ownership {
  record: DnsRecord;
  labels: Labels;
}

export interface Entry {
  record: DnsRecord;
  /** The first decides who owns the record; the others are older spellings. */
  ownerships: Ownership[];
  /** The first ownership record may be meant for another name. */
  ambiguous: boolean;
}

export interface RegistryOptions {
  naming: Naming;
  /** The plain text of an encrypted value, or undefined if it is not one. */
  decrypt?: (value: string) => string | undefined;
  /** Whether anything other than the name ties this record to these labels. */
  corroborates(record: DnsRecord, labels: Labels): boolean;
}

interface Link {
  record: DnsRecord;
  ownership: Ownership;
  looksTyped: boolean;
}

export function readRegistry(records: DnsRecord[], options: RegistryOptions) {
  const key = ({ zone, zoneId, setIdentifier }: DnsRecord, name: string) =>
    JSON.stringify([zoneId ?? zone, name, setIdentifier ?? '']);
  const ownerships = new Map<string, Ownership>();
  const data: DnsRecord[] = [];
  for (const record of records) {
    const [value = ''] = record.type === 'TXT' ? record.values : [];
    const labels = value && (parseLabels(value) ?? parseLabels(options.decrypt?.(value) ?? ''));
    if (labels) ownerships.set(key(record, record.name), { record, labels });
    else if (!isZoneDefinition(record)) data.push(record);
  }

  const links = data.flatMap((record) =>
    ownershipNames(record, options.naming).flatMap(({ name, looksTyped }): Link[] => {
      const ownership = ownerships.get(key(record, name));
      return ownership ? [{ record, ownership, looksTyped }] : [];
    }),
  );
  const byOwnership = Map.groupBy(links, (link) => link.ownership);
  const byRecord = Map.groupBy(links, (link) => link.record);
  const rivals = (link: Link) => byOwnership.get(link.ownership)?.filter((it) => it !== link) ?? [];
  const plain = (link: Link) => !link.looksTyped && rivals(link).length === 0;
  const confirmed = (link: Link) =>
    options.corroborates(link.record, link.ownership.labels) ||
    (byRecord.get(link.record) ?? []).some(
      (other) => plain(other) && sameLabels(other.ownership.labels, link.ownership.labels),
    );

  const entries = data.map((record): Entry => {
    const own = (byRecord.get(record) ?? []).filter(
      (link) => confirmed(link) || !rivals(link).some(confirmed),
    );
    const ambiguous = own[0] !== undefined && !confirmed(own[0]);
    return { record, ownerships: own.map((link) => link.ownership), ambiguous };
  });
  return { entries, ownerships: [...ownerships.values()] };
}

function isZoneDefinition({ type, name, zone }: DnsRecord): boolean {
  return type === 'SOA' || (type === 'NS' && name === zone);
}
