import type { ResourceRecordSet } from '@aws-sdk/client-route-53';
import type { DnsRecord } from '../../../model/cloud/findings.ts';
import type { DnsSettings } from '../../../model/config/dns.ts';
import { messageOf } from '../../../model/errors.ts';
import { byCloudId, hasChanged } from '../dns-removal.ts';
import type { DnsService } from '../provider.ts';
import { CHANGED } from '../resource-type.ts';
import { sharedListing, verifiedCall, type AwsCall } from './call.ts';
import type { Aws } from './connection.ts';
import { collect, hasCode } from './replies.ts';
import { hostFrom, recordFrom, type Zone } from './route53-records.ts';

const REJECTED = ['InvalidChangeBatch', 'InvalidInput'];
/** Enough for most names, with all their types and set identifiers. */
const PAGE_FOR_ONE_NAME = 20;

export function route53(aws: Aws, settings: DnsSettings): DnsService {
  return {
    async list(signal) {
      const session = await verifiedCall(aws, signal);
      const lists = (await findZones(session, settings.zones)).map((zone) =>
        sharedListing(session, `records ${zone.id}`, (shared) => listRecords(shared, zone)),
      );
      return (await Promise.all(lists)).flat();
    },

    async remove(records, signal) {
      const session = await verifiedCall(aws, signal);
      const [first] = records;
      if (!first) return 'done';
      try {
        await change(session, 'DELETE', zoneOf(first), records);
        return 'done';
      } catch (error) {
        if (!hasCode(error, ...REJECTED)) throw error;
        // "Already gone" and "changed" share one error code, so the zone has to tell them apart.
        const named = records.map((record) => listRecords(session, zoneOf(first), record));
        const current = byCloudId((await Promise.all(named)).flat());
        if (hasChanged(records, current)) return CHANGED;
        const left = records.filter(({ resource }) => current.has(resource.cloudId));
        if (left.length === records.length) throw error;
        if (left.length > 0) await change(session, 'DELETE', zoneOf(first), left);
        return 'done';
      }
    },

    async create(record, signal) {
      const session = await verifiedCall(aws, signal);
      const exists = async () =>
        (await listRecords(session, zoneOf(record), record)).some(({ type, setIdentifier }) =>
          type === record.type
            ? setIdentifier === record.setIdentifier
            : [type, record.type].includes('CNAME'),
        );
      if (await exists()) return 'exists';
      try {
        await change(session, 'CREATE', zoneOf(record), [record]);
        return 'created';
      } catch (cause) {
        if (hasCode(cause, ...REJECTED) && (await exists())) return 'exists';
        throw new Error(`Could not create ${record.resource.name}: ${messageOf(cause)}`, { cause });
      }
    },
  };
}

function zoneOf({ zone, zoneId, resource }: DnsRecord): Zone {
  if (!zoneId) throw new Error(`${resource.name} is not a Route 53 record`);
  return { id: zoneId, name: zone };
}

async function readZones({ aws, options }: AwsCall): Promise<Zone[]> {
  const pages = aws.sdk.route53.paginateListHostedZones({ client: aws.route53 }, {}, options);
  return (await collect(pages, (page) => page.HostedZones)).map(({ Id = '', Name = '' }) => ({
    id: Id.replace('/hostedzone/', ''),
    name: hostFrom(Name),
  }));
}

async function findZones(session: AwsCall, wanted: string[]): Promise<Zone[]> {
  const zones = await sharedListing(session, 'hosted zones', readZones);
  const found = wanted.flatMap((entry) => {
    const matches = zones.filter(({ id, name }) => id === entry || name === hostFrom(entry));
    if (matches.length > 0) return matches;
    throw new Error(`dns.zones: the account ${session.aws.name} has no hosted zone ${entry}`);
  });
  return [...new Set(found)];
}

/** The whole zone, or only the record sets that have the name of `namesake`. */
async function listRecords(
  { aws, options }: AwsCall,
  zone: Zone,
  namesake?: DnsRecord,
): Promise<DnsRecord[]> {
  const records: DnsRecord[] = [];
  const isWanted = (name: string) => !namesake || name === namesake.name;
  const MaxItems = namesake && PAGE_FOR_ONE_NAME;
  let start: object = { StartRecordName: (namesake?.raw as ResourceRecordSet | undefined)?.Name };
  for (;;) {
    const page = await aws.route53.listResourceRecordSets(
      { HostedZoneId: zone.id, MaxItems, ...start },
      options,
    );
    records.push(...(page.ResourceRecordSets ?? []).map((set) => recordFrom(set, zone, aws.name)));
    if (!page.IsTruncated || !isWanted(hostFrom(page.NextRecordName ?? '')))
      return [...byCloudId(records).values()].filter(({ name }) => isWanted(name));
    start = {
      StartRecordName: page.NextRecordName,
      StartRecordType: page.NextRecordType,
      StartRecordIdentifier: page.NextRecordIdentifier,
    };
  }
}

/** A delete must repeat the current values, which makes it conditional. */
async function change(
  { aws, options }: AwsCall,
  Action: 'CREATE' | 'DELETE',
  zone: Zone,
  records: DnsRecord[],
): Promise<void> {
  const Changes = records.map(({ raw }) => ({
    Action,
    ResourceRecordSet: raw as ResourceRecordSet,
  }));
  await aws.route53.changeResourceRecordSets(
    { HostedZoneId: zone.id, ChangeBatch: { Changes } },
    options,
  );
}
