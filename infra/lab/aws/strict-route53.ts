// Route 53's escapes, small pages and conditional deletes, none of which moto gets right.
import type { ResourceRecordSet } from '@aws-sdk/client-route-53';
import { refusal, type Guard } from './call.ts';
import { labClients, type LabClients } from './clients.ts';

export function strictRoute53(motoEndpoint: string): Guard {
  let turn: Promise<unknown> = Promise.resolve();
  const change: Guard = async (call, next) => {
    const { route53 } = labClients(motoEndpoint, call.accessKeyId);
    const HostedZoneId = /hostedzone\/([^/]+)/.exec(call.url.pathname)?.[1] ?? '';
    const body = call.body.replaceAll('\\052', '*');
    const before = await recordSets(route53, HostedZoneId);
    const deleted = new Set<ResourceRecordSet>();
    for (const [xml] of body.matchAll(/<Change>.*?<\/Change>/gs)) {
      const asked = parseChange(xml);
      const current = before.find((set) => keyOf(set) === asked.key && !deleted.has(set));
      const refuse = (why: string) =>
        refusal(call, 'InvalidChangeBatch', `Tried to ${asked.action} ${asked.key} but ${why}`);
      if (asked.action === 'CREATE' && current) return refuse('it already exists');
      if (asked.action !== 'DELETE') continue;
      if (!current) return refuse('it was not found');
      if (valuesOf(current) !== asked.values) {
        return refuse('the values provided do not match the current values');
      }
      deleted.add(current);
    }
    const reply = await next({ ...call, body });
    // moto deletes every record in the zone that has the same set identifier.
    const identifiers = new Set([...deleted].map((set) => set.SetIdentifier));
    const Changes = before
      .filter((set) => set.SetIdentifier && identifiers.has(set.SetIdentifier) && !deleted.has(set))
      .map((ResourceRecordSet) => ({ Action: 'UPSERT' as const, ResourceRecordSet }));
    if (reply.status === 200 && Changes.length > 0) {
      await route53.changeResourceRecordSets({ HostedZoneId, ChangeBatch: { Changes } });
    }
    return reply;
  };
  const list: Guard = async (call, next) => {
    const url = new URL(call.url);
    url.searchParams.set('maxitems', '25');
    const start = url.searchParams.get('name');
    if (start) url.searchParams.set('name', start.replaceAll('\\052', '*'));
    const reply = await next({ ...call, url });
    const escape = (element: string) => element.replaceAll('*', '\\052');
    return { ...reply, body: reply.body.replace(/<(NextRecord)?Name>[^<]*/g, escape) };
  };
  return (call, next) => {
    const guard = { ChangeResourceRecordSets: change, ListResourceRecordSets: list }[call.action];
    if (!guard) return next(call);
    // One at a time, as a batch is all or nothing.
    const reply = turn.then(() => guard(call, next));
    turn = reply.catch(() => undefined);
    return reply;
  };
}

export async function recordSets(route53: LabClients['route53'], HostedZoneId: string) {
  const reply = await route53.listResourceRecordSets({ HostedZoneId, MaxItems: 10_000 });
  return reply.ResourceRecordSets ?? [];
}

export function keyOf({ Name = '', Type, SetIdentifier = '' }: ResourceRecordSet): string {
  return `${Name.replace(/\.$/, '')} ${Type} ${SetIdentifier}`.trim();
}

function valuesOf({ TTL, ResourceRecords = [], AliasTarget }: ResourceRecordSet): string {
  return AliasTarget?.DNSName ?? [TTL, ...ResourceRecords.map(({ Value }) => Value)].join();
}

function parseChange(xml: string) {
  const all = (tag: string) =>
    [...xml.matchAll(new RegExp(`<${tag}>([^<]*)`, 'g'))].map(([, value = '']) =>
      value.replaceAll('&quot;', '"').replaceAll('&amp;', '&'),
    );
  const [[Name], [Type], [SetIdentifier]] = [all('Name'), all('Type'), all('SetIdentifier')];
  return {
    action: all('Action')[0],
    key: keyOf({ Name, Type, SetIdentifier } as ResourceRecordSet),
    values: all('DNSName')[0] ?? [...all('TTL'), ...all('Value')].join(),
  };
}
