// Cloudflare keeps each value as a record with an id. The ownership rules work on whole sets.
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { parseLabels } from '../../../model/cloud/dns/labels.ts';
import type { DnsRecord } from '../../../model/cloud/findings.ts';
import { hostName, txtValue } from '../dns-text.ts';
import type { CloudflareApi } from './api.ts';
import { listAll } from './pages.ts';
import { zonePath, type Zone } from './zones.ts';

/** Fields that are not named here, such as `proxied` and `tags`, are kept for a restore. */
const CloudflareRecord = z.looseObject({
  id: z.string().min(1),
  name: z.string(),
  type: z.string(),
  content: z.string().optional(),
});
type CloudflareRecord = z.infer<typeof CloudflareRecord>;

/** The most that external-dns's manual advises. */
const PER_PAGE = 5000;

export const recordsPath = (zone: Zone) => `${zonePath(zone)}/dns_records`;

/** The sets of the whole zone, or of one name. */
export async function readSets(
  api: CloudflareApi,
  zone: Zone,
  signal: AbortSignal,
  name?: string,
): Promise<DnsRecord[]> {
  const query = name ? { 'name.exact': name } : undefined;
  const listing = { path: recordsPath(zone), query, perPage: PER_PAGE, item: CloudflareRecord };
  const records = await listAll(api, listing, signal);
  const sets = Map.groupBy(records, (record) => `${hostName(record.name)} ${record.type}`);
  return [...sets.values()]
    .map((set) => toDnsRecord(api.name, zone, set))
    .filter((set) => !name || set.name === name);
}

/** The API leaves out a zone's SOA. It shows which zone was read, even if that one is empty. */
export function startOfAuthority(account: string, zone: Zone): DnsRecord {
  return toDnsRecord(account, zone, [{ id: zone.id, name: zone.name, type: 'SOA' }]);
}

function toDnsRecord(account: string, zone: Zone, set: CloudflareRecord[]): DnsRecord {
  // `meta` describes a record's surroundings, and can change while the record does not.
  const raw = set
    .map(({ meta: _meta, ...record }) => record)
    .toSorted((a, b) => a.id.localeCompare(b.id));
  const [name, type] = [hostName(set[0]?.name ?? ''), set[0]?.type ?? ''];
  const values = raw.map(({ content = '' }) => (type === 'TXT' ? txtValue : hostName)(content));
  const cloudId = `${zone.id}/${name}/${type}`;
  // A set that was made again, or that points somewhere else, counts as another.
  const identity = JSON.stringify([raw.map(({ id }) => id), values]);
  const uid = `${cloudId}#${createHash('sha256').update(identity).digest('hex').slice(0, 16)}`;
  return {
    resource: {
      system: 'cloudflare',
      kind: 'DnsRecord',
      name: `${name} ${type}`,
      uid,
      cloudId,
      account,
    },
    zone: zone.name,
    zoneId: zone.id,
    name,
    type,
    // The values have no order here, and ownership is read from the first.
    values: values.toSorted((a, b) => Number(!parseLabels(a)) - Number(!parseLabels(b))),
    alias: false,
    raw,
  };
}

export const recordsIn = ({ raw }: DnsRecord) => z.array(CloudflareRecord).parse(raw);

const SET_BY_CLOUDFLARE = /^(id|zone_id|zone_name|proxiable|locked|.+_on)$/;

/** What creates the record again as it was. */
export function toCreate(record: CloudflareRecord): object {
  const given = Object.entries(record).filter(
    ([key, value]) => value !== null && !SET_BY_CLOUDFLARE.test(key),
  );
  // Where a record has structured `data`, its `content` is made from that and is read-only.
  const isStructured = Object.keys(record.data ?? {}).length > 0;
  return Object.fromEntries(given.filter(([key]) => key !== (isStructured ? 'content' : 'data')));
}
