// Cloud DNS. A change is atomic, and a deletion must repeat the record set exactly, which makes it conditional.
import type { DnsRecord } from '../../../model/cloud/findings.ts';
import type { DnsSettings } from '../../../model/config/dns.ts';
import { BadInput, Refused } from '../../../model/errors.ts';
import { chunksOf } from '../chunks.ts';
import { byCloudId, hasChanged, type Removal } from '../dns-removal.ts';
import { hostName } from '../dns-text.ts';
import type { DnsService } from '../provider.ts';
import { removeTogether, type ZoneWriter } from '../remove-together.ts';
import { CHANGED, type Permission, type WriteOutcome } from '../resource-type.ts';
import { googleFor, type Google } from './api.ts';
import type { GcpConnection } from './connection.ts';
import { toDnsRecord, zonePath, type ManagedZone, type RecordSet } from './dns-records.ts';
import { hasReason } from './errors.ts';

export const DNS_PERMISSIONS: Permission[] = [
  {
    policy: 'dns',
    actions: [
      'dns.managedZones.list',
      'dns.resourceRecordSets.list',
      'dns.resourceRecordSets.create',
      'dns.resourceRecordSets.delete',
      'dns.changes.create',
      // Each change also raises the serial number in the zone's SOA.
      'dns.resourceRecordSets.update',
    ],
  },
];

/** A change may delete 1,000 record sets, and a removal holds up to three. */
const REMOVALS_PER_CHANGE = 300;
const MISMATCH = ['conditionNotMet', 'notFound'];

export function cloudDns(connection: GcpConnection, settings: DnsSettings): DnsService {
  /** A record can come from the archive, and its zone may since have been replaced. */
  async function zoneOf(google: Google, { zoneId, resource }: DnsRecord): Promise<ManagedZone> {
    const zone = (await findZones(google, settings.zones)).find(({ id }) => id === zoneId);
    if (zone) return zone;
    throw new Refused(
      `${resource.name} was read from the zone with the id ${zoneId}, which is not among the Cloud DNS zones in dns.zones.`,
    );
  }

  return {
    async list(signal) {
      const google = googleFor(connection, signal);
      const zones = await findZones(google, settings.zones);
      return (await Promise.all(zones.map((zone) => readSets(google, zone)))).flat();
    },

    async remove(records, signal) {
      const [first] = records;
      if (!first) return 'done';
      const google = googleFor(connection, signal);
      const zone = await zoneOf(google, first);
      return removeTogether(zone.id, records, signal, zoneWriter(google, zone));
    },

    async create(record, signal) {
      const google = googleFor(connection, signal);
      try {
        await change(google, await zoneOf(google, record), 'additions', [record]);
        return 'created';
      } catch (error) {
        if (hasReason(error, 'alreadyExists', 'cnameResourceRecordSetConflict')) return 'exists';
        throw error;
      }
    },
  };
}

/** A DNS name takes every zone so named, public or private. A zone's own name or id takes one. */
async function findZones(google: Google, wanted: string[]): Promise<ManagedZone[]> {
  const all = await google.list<ManagedZone>(
    'dns',
    `${google.project}/managedZones`,
    'managedZones',
  );
  const found = wanted.flatMap((entry) => {
    const matches = all.filter(
      ({ id, name, dnsName }) =>
        [id, name].includes(entry) || hostName(dnsName) === hostName(entry),
    );
    if (matches.length > 0) return matches;
    throw new BadInput(`dns.zones: the project ${google.projectId} has no Cloud DNS zone ${entry}`);
  });
  return [...new Set(found)];
}

/** The whole zone, or one name. */
async function readSets(google: Google, zone: ManagedZone, name?: string): Promise<DnsRecord[]> {
  const path = `${zonePath(google.project, zone)}/rrsets`;
  const sets = await google.list<RecordSet>(
    'dns',
    path,
    'rrsets',
    name ? { name: `${name}.` } : {},
  );
  return sets.map((set) => toDnsRecord(google, zone, set));
}

/** The zone is named by its id, so that a change cannot reach a replacement. */
function change(
  google: Google,
  zone: ManagedZone,
  list: 'additions' | 'deletions',
  records: DnsRecord[],
) {
  const sets = new Map(records.map(({ resource, raw }) => [resource.uid, raw]));
  const path = `${google.project}/managedZones/${zone.id}/changes`;
  return google.send('POST', 'dns', path, { body: { [list]: [...sets.values()] } });
}

function zoneWriter(google: Google, zone: ManagedZone): ZoneWriter {
  const deleted = (records: DnsRecord[]) =>
    change(google, zone, 'deletions', records).then(
      () => true,
      (error: unknown) => (hasReason(error, ...MISMATCH) ? false : Promise.reject(error)),
    );
  return {
    async all(removals) {
      const settled = new Map<Removal, WriteOutcome>();
      for (const chunk of chunksOf(removals, REMOVALS_PER_CHANGE)) {
        if (await deleted(chunk.flat())) for (const removal of chunk) settled.set(removal, 'done');
      }
      return settled;
    },

    async alone(removal) {
      const names = [...new Set(removal.map(({ name }) => name))];
      const lists = await Promise.all(names.map((name) => readSets(google, zone, name)));
      const current = byCloudId(lists.flat());
      if (hasChanged(removal, current)) return CHANGED;
      const left = removal.filter(({ resource }) => current.has(resource.cloudId));
      return left.length === 0 || (await deleted(left)) ? 'done' : CHANGED;
    },
  };
}
