import { isIP } from 'node:net';
import { thing } from '../aws/things.ts';
import { createRecord, type RecordInput, type StoredZone } from './store.ts';

export type LabCloudflareZone = ReturnType<typeof seedsFor>;

export interface PublishOptions extends Partial<RecordInput> {
  ownerId?: string;
  txtNames?: string[];
}

/** A zone, and an external-dns with this owner id to write in it. */
export function seedsFor(zone: StoredZone, ownerId: string) {
  function put(input: RecordInput, kind = 'DnsRecord') {
    const stored = createRecord(zone, input);
    const { id, name, type } = stored;
    const exists = async () => zone.records.some((it) => it.id === id);
    return {
      ...thing(kind, `${zone.id}/${name}/${type}`, `${name} ${type}`, exists),
      /** The stored JSON itself: changing it changes the record. */
      stored,
      remove: () => void (zone.records = zone.records.filter((it) => it.id !== id)),
    };
  }
  return {
    id: zone.id,
    name: zone.name,
    records: () => [...zone.records],
    put,
    record: (name: string, type: string, content: string) => put({ name, type, content }),

    /** What external-dns writes for `resource`, such as `ingress/pr-1/web`: a record and its TXT. */
    publish(name: string, target: string, resource: string, options: PublishOptions = {}) {
      const type = { 4: 'A', 6: 'AAAA' }[isIP(target)] ?? 'CNAME';
      const { ownerId: owner = ownerId, txtNames, ...more } = options;
      const content = `"heritage=external-dns,external-dns/owner=${owner},external-dns/resource=${resource}"`;
      return [
        put({ name, type, content: target, ...more }),
        ...(txtNames ?? [`${type.toLowerCase()}-${name}`]).map((txtName) =>
          put({ name: txtName, type: 'TXT', content }, 'DnsOwnershipRecord'),
        ),
      ];
    },
  };
}
