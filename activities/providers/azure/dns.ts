import type { DnsRecord } from '../../../model/cloud/findings.ts';
import { BadInput, Refused } from '../../../model/errors.ts';
import type { DnsService } from '../provider.ts';
import type { Permission, WriteOutcome } from '../resource-type.ts';
import { API, type Arm, type AzureConnection } from './arm.ts';
import { isNotFound, isStale, outcomeOf } from './errors.ts';
import { isWithin, nameIn, type ArmResource } from './ownership/arm.ts';
import { hostName, toDnsRecord, type RecordSet } from './ownership/record-sets.ts';
import type { AzureDnsSettings } from './settings.ts';

const ZONES = 'Microsoft.Network/dnszones';
const onRecords = (verb: string) =>
  ['A', 'AAAA', 'CNAME', 'TXT'].map((type) => `${ZONES}/${type}/${verb}`);

export const DNS_PERMISSIONS: Permission[] = [
  {
    policy: 'teardown',
    actions: [
      `${ZONES}/read`,
      `${ZONES}/recordsets/read`,
      ...onRecords('read'),
      ...onRecords('delete'),
    ],
  },
  { policy: 'restore', actions: onRecords('write') },
];

/** The most that Azure allows. A page otherwise holds 100, and each page counts as a listing. */
const LARGE_PAGES = '&$top=1000';

export function azureDns(armWith: AzureConnection, settings: AzureDnsSettings): DnsService {
  // A write is for a record that was just listed, so it does not spend a listing on the zones.
  let listedZones: ArmResource[] | undefined;
  return {
    async list(signal) {
      const arm = armWith(signal);
      listedZones = await findZones(arm, settings);
      const lists = listedZones.map(async (zone) => {
        const sets = await arm.list<RecordSet>(`${zone.id}/recordsets`, API.dns, LARGE_PAGES);
        return sets.map((set) => toDnsRecord(arm.accountName, zone.name, set));
      });
      return (await Promise.all(lists)).flat();
    },

    async remove(records, signal) {
      const arm = armWith(signal);
      const zones = (listedZones ??= await findZones(arm, settings));
      // Azure has no batch. All are checked before any goes, and the proof of ownership goes last.
      const last = ({ resource }: DnsRecord) => Number(resource.kind === 'DnsOwnershipRecord');
      const targets = records
        .toSorted((a, b) => last(a) - last(b))
        .map((record) => ({ record, ...setOf(record, zones) }));
      const current = await Promise.all(targets.map(({ id }) => arm.get<RecordSet>(id, API.dns)));
      // A record whose ownership record was taken away is no longer proven to be the environment's.
      const changed = targets.find(({ etag }, at) =>
        current[at] ? current[at].etag !== etag : current[0],
      );
      if (changed) return hasChanged(changed.record);
      for (const { record, id, etag } of targets.filter((_, at) => current[at])) {
        try {
          await arm.send('delete', arm.url(id, API.dns), { headers: { 'if-match': etag } });
        } catch (error) {
          if (isNotFound(error)) continue;
          if (!isStale(error)) return outcomeOf(error);
          if (await arm.get(id, API.dns)) return hasChanged(record);
        }
      }
      return 'done';
    },

    async create(record, signal) {
      const arm = armWith(signal);
      listedZones ??= await findZones(arm, settings);
      const { id, properties: stored } = setOf(record, listedZones);
      const { fqdn: _fqdn, provisioningState: _state, ...properties } = stored;
      try {
        const write = { body: { properties }, headers: { 'if-none-match': '*' } };
        await arm.send('put', arm.url(id, API.dns), write);
        return 'created';
      } catch (error) {
        if (isStale(error)) return 'exists';
        throw error;
      }
    },
  };
}

function hasChanged({ resource }: DnsRecord): WriteOutcome {
  return { waiting: `${resource.name} changed after it was read, and will be read again.` };
}

/** A record can come from the archive, so it is checked to be in a configured zone. */
function setOf({ raw, resource }: DnsRecord, zones: ArmResource[]): RecordSet {
  const set = raw as Partial<RecordSet> | undefined;
  const { id = '', etag, properties, type = '', name } = set ?? {};
  if (
    !etag ||
    !properties ||
    !name ||
    !zones.some((zone) => isWithin(id, `${zone.id}/${nameIn(type)}`))
  ) {
    throw new Refused(`${resource.name} is not a record set of a configured Azure DNS zone`);
  }
  return { id, etag, properties, type, name };
}

async function findZones(
  arm: Arm,
  { zones, resourceGroup }: AzureDnsSettings,
): Promise<ArmResource[]> {
  await arm.verify();
  const scope = resourceGroup ? arm.group(resourceGroup) : arm.subscription;
  const all = await arm.list<ArmResource>(
    `${scope}/providers/Microsoft.Network/dnszones`,
    API.dns,
    LARGE_PAGES,
  );
  return [...new Set(zones.map(hostName))].map((name) => {
    const [zone, twin] = all.filter((one) => hostName(one.name) === name);
    if (!zone) throw new BadInput(`There is no public DNS zone ${name} in ${scope}`);
    if (twin) throw new BadInput(`Several DNS zones are named ${name}: set dns.resourceGroup`);
    return zone;
  });
}
