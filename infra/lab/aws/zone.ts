import { randomUUID } from 'node:crypto';
import type { ResourceRecordSet, RRType } from '@aws-sdk/client-route-53';
import type { LabClients } from './clients.ts';
import { keyOf, recordSets } from './strict-route53.ts';
import { thing } from './things.ts';

export type LabZone = Awaited<ReturnType<typeof createZone>>;

/** A hosted zone, and an external-dns with this owner id to write in it. */
export async function createZone({ route53 }: LabClients, name: string, ownerId: string) {
  const { HostedZone } = await route53.createHostedZone({
    Name: name,
    CallerReference: randomUUID(),
  });
  const id = HostedZone?.Id?.replace('/hostedzone/', '') ?? '';

  async function put(set: ResourceRecordSet, kind = 'DnsRecord') {
    const Changes = [{ Action: 'UPSERT' as const, ResourceRecordSet: set }];
    await route53.changeResourceRecordSets({ HostedZoneId: id, ChangeBatch: { Changes } });
    const key = keyOf(set);
    const read = async () => (await recordSets(route53, id)).some((it) => keyOf(it) === key);
    return thing(kind, `${id}_${key.replaceAll(' ', '_')}`, key, read);
  }
  const plain = (Name: string, Type: RRType, Value: string) => ({
    Name,
    Type,
    TTL: 300,
    ResourceRecords: [{ Value }],
  });
  const aliasSet = (Name: string, DNSName: string) => ({
    Name,
    Type: 'A' as const,
    AliasTarget: { DNSName, HostedZoneId: 'Z35SXDOTRQ7X7K', EvaluateTargetHealth: true },
  });

  return {
    id,
    name,
    put,
    record: (host: string, type: RRType, value: string) => put(plain(host, type, value)),
    /** An alias with no ownership record, as a person or an IaC tool makes. */
    alias: (host: string, target: string) => put(aliasSet(host, target)),

    /** What external-dns writes for `resource`, such as `ingress/pr-1/web`: an alias and its TXT. */
    async publish(host: string, target: string, resource: string, options: PublishOptions = {}) {
      const { txtNames = [`cname-${host}`], setIdentifier } = options;
      const labels = `heritage=external-dns,external-dns/owner=${options.ownerId ?? ownerId},external-dns/resource=${resource}`;
      const routing = setIdentifier ? { SetIdentifier: setIdentifier, Weight: 1 } : {};
      const made = [await put({ ...aliasSet(host, target), ...routing })];
      for (const txtName of txtNames) {
        const set = { ...plain(txtName, 'TXT', `"${labels}"`), ...routing };
        made.push(await put(set, 'DnsOwnershipRecord'));
      }
      return made;
    },
  };
}

export interface PublishOptions {
  ownerId?: string;
  txtNames?: string[];
  setIdentifier?: string;
}
