// Pairs records with their ownership records. One ownership name can fit two records:
// `a-team.example.com` is typed for `team.example.com`, and untyped for `a-team.example.com`.
import type { DnsRecord } from '../findings.ts';
import { parseLabels, sameLabels, type Labels } from './labels.ts';
import { ownershipNames, type Naming } from './names.ts';

export interface Ownership {
  record: DnsRecord;
  labels: Labels;
  /** Its values name several owners or objects. Cloudflare lets each writer add one of its own. */
  contested?: boolean;
}

export interface Entry {
  record: DnsRecord;
  /** The first decides who owns the record; the others are older spellings. */
  ownerships: Ownership[];
  /** The first ownership record may be meant for another name, or names several objects. */
  ambiguous: boolean;
}

export interface RegistryOptions {
  naming: Naming;
  ownerId: string;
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
    const ownership = ownershipIn(record, options);
    if (ownership) ownerships.set(key(record, record.name), ownership);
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
    const ambiguous = own[0] !== undefined && (!confirmed(own[0]) || !!own[0].ownership.contested);
    return { record, ownerships: own.map((link) => link.ownership), ambiguous };
  });
  return { entries, ownerships: [...ownerships.values()] };
}

/** As for external-dns, the first value makes it an ownership record. Any other owner's then counts. */
function ownershipIn(record: DnsRecord, { decrypt, ownerId }: RegistryOptions) {
  const [first, ...rest] = (record.type === 'TXT' ? record.values : []).map(
    (value) => parseLabels(value) ?? parseLabels(decrypt?.(value) ?? ''),
  );
  if (!first) return undefined;
  const all = [first, ...rest.filter((it) => it !== undefined)];
  const labels = all.find((it) => it.ownerId !== ownerId) ?? first;
  return { record, labels, contested: all.some((it) => !sameLabels(it, first)) };
}

function isZoneDefinition({ type, name, zone }: DnsRecord): boolean {
  return type === 'SOA' || (type === 'NS' && name === zone);
}
