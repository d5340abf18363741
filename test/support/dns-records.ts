// Plain records for the DNS rules. A record's uid is `<name> <type>[ <set identifier>]`.
import { decideDns } from '../../model/cloud/dns/decide.ts';
import type { CloudFinding, CloudScope, DnsRecord } from '../../model/cloud/findings.ts';
import type { DnsSettings } from '../../model/config/dns.ts';

export function record(
  name: string,
  type: string,
  value = 'elsewhere',
  more: Partial<DnsRecord> = {},
): DnsRecord {
  const uid = [name, type, more.setIdentifier].filter(Boolean).join(' ');
  const resource = { system: 'aws' as const, kind: 'DnsRecord', name: uid, uid };
  return { resource, zone: 'ex.com', name, type, values: [value], alias: false, raw: {}, ...more };
}

export function labels(resource = 'ingress/pr-1/web', ownerId = 'dev'): string {
  const source = resource && `,external-dns/resource=${resource}`;
  return `heritage=external-dns,external-dns/owner=${ownerId}${source}`;
}

/** An A record and its typed ownership record. */
export function published(name: string, resource?: string, target?: string, ownerId?: string) {
  return [record(name, 'A', target), record(`a-${name}`, 'TXT', labels(resource, ownerId))];
}

export function decideRecords(
  records: DnsRecord[],
  scope: CloudScope,
  settings: Partial<DnsSettings> = {},
  cloud: CloudFinding[] = [],
) {
  return decideDns(records, cloud, scope, {
    account: 'dev',
    ownerId: 'dev',
    zones: ['ex.com'],
    ...settings,
  });
}
