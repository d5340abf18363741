import type { DnsRecord } from '../../../../model/cloud/findings.ts';
import { nameIn, type Reference } from './arm.ts';

export interface RecordSet {
  id: string;
  /** Relative to the zone; `@` is its apex. */
  name: string;
  type: string;
  etag: string;
  properties: {
    ARecords?: { ipv4Address: string }[];
    AAAARecords?: { ipv6Address: string }[];
    CNAMERecord?: { cname: string };
    TXTRecords?: { value: string[] }[];
    MXRecords?: { exchange: string }[];
    NSRecords?: { nsdname: string }[];
    SRVRecords?: { target: string }[];
    PTRRecords?: { ptrdname: string }[];
    targetResource?: Partial<Reference>;
    [more: string]: unknown;
  };
}

export function hostName(name: string): string {
  return name.toLowerCase().replace(/\.$/, '');
}

function valuesOf({ properties: set }: RecordSet): string[] {
  const hosts = [
    ...(set.ARecords ?? []).map((one) => one.ipv4Address),
    ...(set.AAAARecords ?? []).map((one) => one.ipv6Address),
    ...(set.MXRecords ?? []).map((one) => one.exchange),
    ...(set.NSRecords ?? []).map((one) => one.nsdname),
    ...(set.SRVRecords ?? []).map((one) => one.target),
    ...(set.PTRRecords ?? []).map((one) => one.ptrdname),
    set.CNAMERecord?.cname,
    set.targetResource?.id,
  ];
  // A long text comes in pieces, and external-dns stores its quotes as part of the value.
  const texts = (set.TXTRecords ?? []).map(({ value }) =>
    value.join('').replace(/^"(.*)"$/s, '$1'),
  );
  return [...hosts.flatMap((host) => (host ? [hostName(host)] : [])), ...texts];
}

export function toDnsRecord(account: string, zoneName: string, set: RecordSet): DnsRecord {
  const zone = hostName(zoneName);
  const name = set.name === '@' ? zone : `${set.name.toLowerCase()}.${zone}`;
  const type = nameIn(set.type).toUpperCase();
  const values = valuesOf(set);
  const ownership = type === 'TXT' && values[0]?.split(',').includes('heritage=external-dns');
  return {
    resource: {
      system: 'azure',
      kind: ownership ? 'DnsOwnershipRecord' : 'DnsRecord',
      name: `${name} ${type}`,
      // A record set has no identity but its ETag, so one that was edited counts as another.
      uid: `${set.id.toLowerCase()}#${set.etag}`,
      account,
      cloudId: set.id,
    },
    zone,
    zoneId: set.id.split('/').slice(0, -2).join('/').toLowerCase(),
    name,
    type,
    values,
    alias: Boolean(set.properties.targetResource?.id),
    raw: set,
  };
}
