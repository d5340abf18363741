// What every DNS service checks when it reads a record again before deleting it.
import { isDeepStrictEqual } from 'node:util';
import type { DnsRecord } from '../../model/cloud/findings.ts';

/** A record, and then the ownership records that go with it. */
export type Removal = DnsRecord[];

export type CurrentRecords = Map<string | undefined, DnsRecord>;

export function byCloudId(records: DnsRecord[]): CurrentRecords {
  return new Map(records.map((record) => [record.resource.cloudId, record]));
}

/** A record whose ownership record was taken away is no longer proven to be the environment's. */
export function hasChanged(removal: Removal, current: CurrentRecords): boolean {
  const [record] = removal;
  return removal.some(({ resource, raw }) => {
    const now = current.get(resource.cloudId);
    return now ? !isDeepStrictEqual(now.raw, raw) : current.has(record?.resource.cloudId);
  });
}
