import { z } from 'zod';
import type { DnsRecord } from '../../../model/cloud/findings.ts';
import type { DnsSettings } from '../../../model/config/dns.ts';
import { Refused } from '../../../model/errors.ts';
import { sharedUntilAborted } from '../../shared-reading.ts';
import { chunksOf } from '../chunks.ts';
import type { DnsService } from '../provider.ts';
import { removeTogether } from '../remove-together.ts';
import type { CloudflareApi } from './api.ts';
import { hasStatus } from './errors.ts';
import { readSets, recordsIn, recordsPath, startOfAuthority, toCreate } from './records.ts';
import { BATCH_SIZE, zoneWriter } from './remove.ts';
import { findZones, type Zone } from './zones.ts';

const CREATE_TRIES = 3;

export function cloudflareDns(api: CloudflareApi, settings: DnsSettings): DnsService {
  /** A record can come from the archive, and the token may since have become another account's. */
  async function zoneOf({ zoneId, resource }: DnsRecord, signal: AbortSignal): Promise<Zone> {
    const zone = (await findZones(api, settings.zones, signal)).find(({ id }) => id === zoneId);
    if (zone) return zone;
    throw new Refused(
      `${resource.name} was read from the zone with the id ${zoneId}, which is not among the Cloudflare zones in dns.zones.`,
    );
  }

  async function post(zone: Zone, record: DnsRecord, signal: AbortSignal): Promise<void> {
    for (const posts of chunksOf(recordsIn(record).map(toCreate), BATCH_SIZE)) {
      const [suffix, body] = posts.length === 1 ? ['', posts[0]] : ['/batch', { posts }];
      const path = recordsPath(zone) + suffix;
      await api.send({ method: 'POST', path, body, result: z.object({}) }, signal);
    }
  }

  return {
    async list(signal) {
      const lists = (await findZones(api, settings.zones, signal)).map(async (zone) => [
        startOfAuthority(api.name, zone),
        ...(await sharedUntilAborted(api, `records ${zone.id}`, signal, (shared) =>
          readSets(api, zone, shared),
        )),
      ]);
      return (await Promise.all(lists)).flat();
    },

    async remove(records, signal) {
      const [first] = records;
      if (!first) return 'done';
      const zone = await zoneOf(first, signal);
      return removeTogether(zone.id, records, signal, zoneWriter(api, zone, signal));
    },

    // Cloudflare would add a value to a set that someone else has made, so the name is read first.
    async create(record, signal) {
      const zone = await zoneOf(record, signal);
      for (let tries = 1; ; tries++) {
        const namesakes = await readSets(api, zone, signal, record.name);
        if (namesakes.some((other) => conflicts(other.type, record.type))) return 'exists';
        try {
          await post(zone, record, signal);
          return 'created';
        } catch (error) {
          if (tries === CREATE_TRIES || hasStatus(error, 401, 403)) throw error;
        }
      }
    },
  };
}

/** Unlike other services, Cloudflare lets a CNAME stand beside a TXT or an MX record. */
function conflicts(one: string, other: string): boolean {
  return one === other || ['A CNAME', 'AAAA CNAME'].includes([one, other].toSorted().join(' '));
}
