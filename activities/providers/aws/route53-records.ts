import type { ResourceRecordSet } from '@aws-sdk/client-route-53';
import type { DnsRecord } from '../../../model/cloud/findings.ts';

export interface Zone {
  id: string;
  name: string;
}

/** Route 53 writes `*` as `\052`. */
export function hostFrom(name: string): string {
  return unescape(name).toLowerCase().replace(/\.$/, '');
}

function unescape(text: string): string {
  return text.replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
    code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : code,
  );
}

/** A long value comes as several quoted strings. */
function textFrom(value: string): string {
  const strings = [...value.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map(([, text = '']) => text);
  return strings.length > 0 ? unescape(strings.join('')) : value;
}

export function recordFrom(set: ResourceRecordSet, zone: Zone, account: string): DnsRecord {
  const { Type: type = '', SetIdentifier: setIdentifier, AliasTarget: alias } = set;
  const name = hostFrom(set.Name ?? '');
  const values = alias ? [alias.DNSName] : (set.ResourceRecords ?? []).map(({ Value }) => Value);
  const id = [zone.id, name, type, setIdentifier].filter(Boolean).join('_');
  const label = [name, type, setIdentifier].filter(Boolean).join(' ');
  // An empty list is not what was written, and Route 53 refuses one beside an alias.
  const raw = { ...set, ResourceRecords: alias ? undefined : set.ResourceRecords };
  return {
    resource: { system: 'aws', kind: 'DnsRecord', name: label, uid: id, cloudId: id, account },
    zone: zone.name,
    zoneId: zone.id,
    name,
    type,
    setIdentifier,
    values: values.map((value = '') => (type === 'TXT' ? textFrom(value) : hostFrom(value))),
    alias: alias !== undefined,
    raw: JSON.parse(JSON.stringify(raw)),
  };
}
