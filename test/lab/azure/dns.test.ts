import { armFor } from '../../../activities/providers/azure/arm.ts';
import { azureDns } from '../../../activities/providers/azure/dns.ts';
import type { LabAzure } from '../../../infra/lab/azure/index.ts';
import { Refused } from '../../../model/errors.ts';
import { azureTest, signal } from '../../support/azure-driver.ts';
import { must } from '../../support/azure-scope.ts';

function dnsFor(azure: LabAzure, zones = ['Preview.Example.com.'], resourceGroup?: string) {
  return azureDns((each) => armFor('az', azure.account, each), {
    account: 'az',
    ownerId: 'preview',
    zones,
    resourceGroup,
  });
}

async function twoHosts(azure: LabAzure) {
  const zone = azure.seed.zone('preview.example.com');
  const ours = zone.externalDns('pr-1', '198.18.0.1', 'preview', 'service/pr-1/web');
  const theirs = zone.externalDns('pr-12', '198.18.0.2', 'preview', 'service/pr-12/web');
  const dns = dnsFor(azure);
  const all = await dns.list(signal);
  const records = all.filter(({ resource }) => ours.some((id) => id === resource.cloudId));
  return {
    zone,
    ours,
    theirs,
    dns,
    records: records.toSorted((a, b) => b.type.localeCompare(a.type)),
  };
}

azureTest('it lists every page of the configured zones, and no other', async (azure) => {
  const zone = azure.seed.zone('preview.example.com');
  zone.record('@', 'A', '198.18.0.9');
  zone.record('*.pr-1', 'CNAME', 'Web.Example.com.');
  zone.alias('alias', '/subscriptions/s/IP');
  zone.externalDns('pr-1', '198.18.0.1', 'preview', 'service/pr-1/web');
  azure.seed.zone('other.example.com').record('pr-1', 'A', '198.18.0.1');

  const records = await dnsFor(azure).list(signal);
  const lines = records.map(
    (one) => `${one.resource.kind} ${one.type} ${one.name} ${one.values.join()}`,
  );
  expect(lines.toSorted()).toEqual([
    'DnsOwnershipRecord TXT a-pr-1.preview.example.com heritage=external-dns,external-dns/owner=preview,external-dns/resource=service/pr-1/web',
    'DnsRecord A alias.preview.example.com /subscriptions/s/ip',
    'DnsRecord A pr-1.preview.example.com 198.18.0.1',
    'DnsRecord A preview.example.com 198.18.0.9',
    'DnsRecord CNAME *.pr-1.preview.example.com web.example.com',
    'DnsRecord NS preview.example.com ns1.example',
  ]);

  const awkward = records.filter(
    ({ type, values }) => type === 'CNAME' || values[0] === '198.18.0.9',
  );
  expect(await dnsFor(azure).remove(awkward, signal)).toBe('done');
  expect(await dnsFor(azure).list(signal)).toHaveLength(4);
});

azureTest('a missing or ambiguous zone is an error', async (azure) => {
  await expect(dnsFor(azure).list(signal)).rejects.toThrow(/no public DNS zone preview/);
  azure.seed.zone('preview.example.com', 'one');
  azure.seed.zone('preview.example.com', 'two');
  await expect(dnsFor(azure).list(signal)).rejects.toThrow(/set dns.resourceGroup/);
  expect(await dnsFor(azure, undefined, 'two').list(signal)).toHaveLength(1);
});

azureTest(
  'the ownership record goes last, and a lost reply or a repeat is harmless',
  async (azure) => {
    const { ours, theirs, dns, records } = await twoHosts(azure);
    azure.inject({ method: 'DELETE', status: 503, afterEffect: true });
    expect(await dns.remove(records, signal)).toBe('done');
    expect(await dns.remove(records, signal)).toBe('done');
    expect(azure.writes().map(({ path }) => path)).toEqual([ours[0], ...ours]);
    expect([...ours, ...theirs].filter(azure.exists)).toEqual(theirs);
  },
);

azureTest('nothing goes once the host has passed to another owner', async (azure) => {
  const { zone, dns, records } = await twoHosts(azure);
  zone.record('a-pr-1', 'TXT', 'heritage=external-dns,external-dns/owner=other');
  expect(await dns.remove(records, signal)).toHaveProperty('waiting');
  expect(azure.writes()).toEqual([]);
});

azureTest('a record that changes at the last moment stays, with its proof', async (azure) => {
  const { zone, ours, dns, records } = await twoHosts(azure);
  azure.inject({ method: 'DELETE', before: () => zone.record('pr-1', 'A', '198.18.0.7') });
  expect(await dns.remove(records, signal)).toHaveProperty('waiting');
  expect(ours.every(azure.exists)).toBe(true);
});

azureTest('a locked zone refuses', async (azure) => {
  const { zone, dns, records } = await twoHosts(azure);
  azure.seed.lock(zone.id);
  await expect(dns.remove(records, signal)).rejects.toThrow(Refused);
});

azureTest(
  'a restore brings records back, overwrites none, and stays in its zones',
  async (azure) => {
    const { zone, ours, dns, records } = await twoHosts(azure);
    const proof = structuredClone(azure.get(ours[1])?.properties);
    await dns.remove(records, signal);
    zone.record('pr-1', 'A', '198.18.0.7');
    const results = await Promise.all(records.map((record) => dns.create(record, signal)));
    expect(results).toEqual(['created', 'exists']);
    expect(azure.get(ours[0])?.properties.ARecords).toEqual([{ ipv4Address: '198.18.0.7' }]);
    expect(azure.get(ours[1])?.properties).toEqual(proof);

    azure.seed.zone('other.example.com');
    const elsewhere = dnsFor(azure, ['other.example.com']);
    await expect(elsewhere.create(must(records[0]), signal)).rejects.toThrow(Refused);
  },
);
