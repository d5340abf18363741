// Cloud DNS, as in its discovery document.
import { isIP } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import { thing } from '../aws/things.ts';
import { Refusal, type Json } from '../json-api.ts';
import { newId, PROJECT, type Store } from './store.ts';
import { ok, pageOf, type Route } from './world.ts';

const PATH = /^\/dns\/v1\/(projects\/[^/]+\/managedZones)(?:\/([^/]+)\/(rrsets|changes))?$/;
const MOST_IN_A_CHANGE = 1000;

export const dns: Route = (world, call) => {
  const [matched, collection = '', nameOrId, part] = PATH.exec(call.path) ?? [];
  if (!matched) return undefined;
  const { store } = world;
  const page = (field: string, all: Json[]) => {
    const { items, nextPageToken } = pageOf(world, call, all);
    return ok({ [field]: items, nextPageToken });
  };
  const zones = store.within(collection);
  if (!nameOrId) return page('managedZones', zones);
  const zone = zones.find(({ name, id }) => [name, id].includes(nameOrId));
  if (!zone) throw new Refusal(404, 'notFound', `The managedZone '${nameOrId}' does not exist.`);
  const zonePath = `${collection}/${zone.name}`;
  if (part === 'changes') return ok(applyChange(store, zonePath, call.body ?? {}));
  const wanted = call.query.get('name');
  return page(
    'rrsets',
    setsIn(store, zonePath).filter(({ name }) => (wanted ?? name) === name),
  );
};

const setPath = (zone: string, { name, type }: Json) => `${zone}/rrsets/${name}/${type}`;

function setsIn(store: Store, zone: string): Json[] {
  return store.entries().flatMap(([path, set]) => (path.startsWith(`${zone}/rrsets/`) ? set : []));
}

/** All of it happens, or none. */
function applyChange(store: Store, zone: string, { additions = [], deletions = [] }: Json): Json {
  if (Math.max(additions.length, deletions.length) > MOST_IN_A_CHANGE)
    throw new Refusal(403, 'quotaExceeded', 'The change has too many record sets.');
  const sets = new Map(setsIn(store, zone).map((set) => [setPath(zone, set), set]));
  for (const set of deletions) {
    const path = setPath(zone, set);
    if (!sets.has(path)) throw new Refusal(404, 'notFound', `${set.name} does not exist.`);
    if (!isDeepStrictEqual(sets.get(path), set))
      throw new Refusal(412, 'conditionNotMet', `Precondition not met for ${set.name}.`);
    sets.delete(path);
  }
  for (const set of additions) {
    const namesakes = [...sets.values()].filter(({ name }) => name === set.name);
    if (namesakes.some(({ type }) => type === set.type))
      throw new Refusal(409, 'alreadyExists', `${set.name} (${set.type}) already exists.`);
    if (namesakes.some(({ type }) => [type, set.type].includes('CNAME')))
      throw new Refusal(400, 'cnameResourceRecordSetConflict', `${set.name} has a CNAME.`);
  }
  for (const set of deletions) store.remove(setPath(zone, set));
  for (const set of additions) store.put(setPath(zone, set), set);
  return { id: newId(), status: 'pending', additions, deletions };
}

/** A zone, and an external-dns with this owner id to write in it. */
export function seedZone(store: Store, domain: string, ownerId: string, called?: string) {
  const name = called ?? domain.replaceAll('.', '-');
  const path = `${PROJECT}/managedZones/${name}`;
  const { id } = store.put(path, { id: newId(), name, dnsName: `${domain}.` });

  function put(host: string, type: string, fields: Json, kind = 'DnsRecord') {
    const set = { kind: 'dns#resourceRecordSet', name: `${host}.`, type, ttl: 300, ...fields };
    const at = setPath(path, set);
    const stored = store.put(at, set);
    return { ...thing(kind, at, `${host} ${type}`, async () => !!store.get(at)), stored };
  }
  put(domain, 'SOA', { rrdatas: ['ns.example.net. admin.example.net. 1 21600 3600 259200 300'] });

  return {
    id: id as string,
    name,
    put,
    records: () => setsIn(store, path).filter(({ type }) => type !== 'SOA'),
    /** What external-dns writes for `resource`, such as `ingress/pr-1/web`: a record and its TXT. */
    publish(host: string, target: string, resource: string, owner = ownerId) {
      const type = isIP(target) ? 'A' : 'CNAME';
      const text = `"heritage=external-dns,external-dns/owner=${owner},external-dns/resource=${resource}"`;
      return [
        put(host, type, { rrdatas: [isIP(target) ? target : `${target}.`] }),
        put(`${type.toLowerCase()}-${host}`, 'TXT', { rrdatas: [text] }, 'DnsOwnershipRecord'),
      ];
    },
  };
}
