import type { DnsRecord } from '../../../model/cloud/findings.ts';
import { hostName, txtValue } from '../dns-text.ts';

export interface ManagedZone {
  /** A number, which a zone that is made again under its name does not get. */
  id: string;
  name: string;
  dnsName: string;
}

export interface RecordSet {
  name: string;
  type: string;
  ttl?: number;
  rrdatas?: string[];
  /** Weighted, geographic or failover targets, in place of `rrdatas`. */
  routingPolicy?: object;
}

export const zonePath = (project: string, { name }: ManagedZone) =>
  `${project}/managedZones/${name}`;

export function toDnsRecord(
  { project, accountName: account }: { project: string; accountName: string },
  zone: ManagedZone,
  set: RecordSet,
): DnsRecord {
  const { type, rrdatas = [], routingPolicy } = set;
  const name = hostName(set.name);
  // As Terraform and Pulumi spell a record set's id.
  const cloudId = `${zonePath(project, zone)}/rrsets/${name}./${type}`;
  const values = [...rrdatas, ...targetsIn(routingPolicy)];
  return {
    resource: {
      system: 'gcp',
      kind: 'DnsRecord',
      name: `${name} ${type}`,
      uid: cloudId,
      cloudId,
      account,
    },
    zone: hostName(zone.dnsName),
    zoneId: zone.id,
    name,
    type,
    values: values.map(type === 'TXT' ? txtValue : hostName),
    alias: false,
    raw: set,
  };
}

/** Each kind of policy nests its targets differently, but names them alike. */
function targetsIn(policy: unknown): string[] {
  if (typeof policy !== 'object' || policy === null) return [];
  return Object.entries(policy).flatMap(([key, value]) =>
    ['rrdatas', 'ipAddress', 'externalEndpoints'].includes(key)
      ? ([value].flat() as string[])
      : targetsIn(value),
  );
}
