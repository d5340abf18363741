import { randomUUID } from 'node:crypto';
import { checkEtag, Refusal, type Answer, type Call, type Json, type Store } from './store.ts';

export const ZONE = 'Microsoft.Network/dnszones';
export const RECORD_SET = /^(.+\/dnszones\/[^/]+)\/([A-Z]+)\/([^/]+)$/i;

export function putRecordSet(store: Store, id: string, properties: Json) {
  const [, zoneId = '', type = '', name = ''] = RECORD_SET.exec(id) ?? [];
  const zone = store.require(zoneId);
  const fqdn = `${name === '@' ? '' : `${name}.`}${zone.name}.`;
  return store.put({
    id: `${zone.id}/${type}/${name}`,
    name,
    type: `${ZONE}/${type}`,
    etag: randomUUID(),
    properties: { targetResource: {}, ...properties, fqdn, provisioningState: 'Succeeded' },
  });
}

export function writeRecordSet(store: Store, call: Call): Answer {
  const { method, path, body } = call;
  const old = store.get(path);
  store.checkLocks(path, method === 'PUT' ? 'write' : 'delete');
  checkEtag(call, old?.etag);
  if (method === 'PUT') {
    return { status: old ? 200 : 201, body: putRecordSet(store, path, body?.properties) };
  }
  if (/\/(SOA|NS)\/@$/i.test(path)) {
    throw new Refusal(400, 'BadRequest', "A zone's own SOA and NS records cannot be deleted.");
  }
  store.remove(path);
  return { status: old ? 200 : 204 };
}
