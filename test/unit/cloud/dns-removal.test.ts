// What is deleted when a record or its ownership record has gone since the zone was listed.
import { jest } from '@jest/globals';
import { route53 } from '../../../activities/providers/aws/dns.ts';
import { azureDns } from '../../../activities/providers/azure/dns.ts';

const { signal } = new AbortController();
const OWNERSHIP = 'heritage=external-dns,external-dns/owner=preview';

/** Each gives a service, and its zone's record sets by type: a record and its ownership record. */
function inRoute53() {
  const sets = new Map([
    ['A', { Name: 'web.ex.test.', Type: 'A', ResourceRecords: [{ Value: '198.18.0.1' }] }],
    ['TXT', { Name: 'a-web.ex.test.', Type: 'TXT', ResourceRecords: [{ Value: OWNERSHIP }] }],
  ]);
  const client = {
    listResourceRecordSets: async () => ({ ResourceRecordSets: [...sets.values()] }),
    async changeResourceRecordSets({ ChangeBatch: { Changes } }) {
      const types = Changes.map(({ ResourceRecordSet }) => ResourceRecordSet.Type);
      if (!types.every((type) => sets.has(type)))
        throw Object.assign(new Error('Not found'), { name: 'InvalidChangeBatch' });
      for (const type of types) sets.delete(type);
    },
  };
  const paginateListHostedZones = () => [{ HostedZones: [{ Id: 'Z1', Name: 'ex.test.' }] }];
  const aws = {
    name: 'dev',
    ensureVerified: async () => {},
    route53: client,
    sdk: { route53: { paginateListHostedZones } },
  };
  return { sets, service: route53(aws, { zones: ['ex.test'] }) };
}

function inAzureDns() {
  const zone = { id: '/subscriptions/s/dnszones/ex.test', name: 'ex.test' };
  const set = (type, name, properties) => [
    type,
    { id: `${zone.id}/${type}/${name}`, type, name, etag: '1', properties },
  ];
  const sets = new Map([
    set('A', 'web', { ARecords: [{ ipv4Address: '198.18.0.1' }] }),
    set('TXT', 'a-web', { TXTRecords: [{ value: [OWNERSHIP] }] }),
  ]);
  const typeIn = (id) => id.split('/').at(-2);
  const arm = {
    verify: async () => {},
    url: (id) => id,
    list: async (id) => (id.endsWith('/recordsets') ? [...sets.values()] : [zone]),
    get: async (id) => sets.get(typeIn(id)),
    send: async (_method, id) => sets.delete(typeIn(id)),
  };
  return { sets, service: azureDns(() => arm, { zones: ['ex.test'] }) };
}

describe.each([
  ['Route 53', inRoute53],
  ['Azure DNS', inAzureDns],
])('in %s,', (_, start) => {
  async function removeAfterLosing(type) {
    const { sets, service } = start();
    const records = await service.list(signal);
    sets.delete(type);
    return [await service.remove(records, signal), [...sets.keys()]];
  }

  test('a record that has lost its ownership record stays', async () => {
    expect(await removeAfterLosing('TXT')).toEqual([{ waiting: expect.any(String) }, ['A']]);
  });

  test('an ownership record that has lost its record goes', async () => {
    expect(await removeAfterLosing('A')).toEqual(['done', []]);
  });
});

test('Azure DNS deletes the ownership record last, in whichever order they are given', async () => {
  const { sets, service } = inAzureDns();
  const records = (await service.list(signal)).toReversed();
  const deleted = jest.spyOn(sets, 'delete');

  expect(await service.remove(records, signal)).toBe('done');
  expect(await service.remove(records, signal)).toBe('done');
  expect(deleted.mock.calls).toEqual([['A'], ['TXT']]);
});
