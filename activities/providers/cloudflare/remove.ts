// A deletion takes an id and no precondition, so each set is read again just before it goes.
import { z } from 'zod';
import type { DnsRecord } from '../../../model/cloud/findings.ts';
import { chunksOf } from '../chunks.ts';
import { byCloudId, hasChanged, type CurrentRecords, type Removal } from '../dns-removal.ts';
import type { ZoneWriter } from '../remove-together.ts';
import { CHANGED, type WriteOutcome } from '../resource-type.ts';
import type { CloudflareApi } from './api.ts';
import { hasStatus } from './errors.ts';
import { readSets, recordsIn, recordsPath } from './records.ts';
import type { Zone } from './zones.ts';

/** The limit of the Free plan. */
export const BATCH_SIZE = 200;
/** Beyond this, one listing of the zone costs less than one for each name. */
const FEW_NAMES = 4;
const NO_SUCH_RECORD = 81_044;

export function zoneWriter(api: CloudflareApi, zone: Zone, signal: AbortSignal): ZoneWriter {
  const path = recordsPath(zone);
  const write = { result: z.unknown().optional(), reserved: true };
  const countIds = (records: DnsRecord[]) => records.flatMap(recordsIn).length;

  async function readAgain(records: DnsRecord[]): Promise<CurrentRecords> {
    const names = [...new Set(records.map(({ name }) => name))];
    const lists = await Promise.all(
      (names.length > FEW_NAMES ? [undefined] : names).map((it) => readSets(api, zone, signal, it)),
    );
    return byCloudId(lists.flat());
  }

  return {
    async all(removals) {
      await api.reserve(Math.ceil(countIds(removals.flat()) / BATCH_SIZE), signal);
      const current = await readAgain(removals.flat());
      const changed = removals.filter((removal) => hasChanged(removal, current));
      const going = removals.filter((removal) => !changed.includes(removal));
      const settled = new Map<Removal, WriteOutcome>(changed.map((it) => [it, CHANGED]));
      try {
        for (const ids of chunksOf(idsLeft(going, current), BATCH_SIZE)) {
          const body = { deletes: ids.map((id) => ({ id })) };
          await api.send({ ...write, method: 'POST', path: `${path}/batch`, body }, signal);
        }
      } catch (error) {
        // One record that has just gone, or that Cloudflare manages, fails the whole transaction.
        if (hasStatus(error, 400, 404, 405, 409)) return settled;
        throw error;
      }
      for (const removal of going) settled.set(removal, 'done');
      return settled;
    },

    async alone(removal) {
      await api.reserve(countIds(removal), signal);
      const current = await readAgain(removal);
      if (hasChanged(removal, current)) return CHANGED;
      for (const id of idsLeft([removal], current)) {
        try {
          const one = `${path}/${encodeURIComponent(id)}`;
          await api.send({ ...write, method: 'DELETE', path: one }, signal);
        } catch (error) {
          if (!hasStatus(error, 400, 404) || !error.codes.includes(NO_SUCH_RECORD)) throw error;
        }
      }
      return 'done';
    },
  };
}

/** The ownership records come last, so that a deletion that is cut short leaves its proof. */
function idsLeft(removals: Removal[], current: CurrentRecords): string[] {
  const records = removals.flatMap((it) => it.slice(0, 1));
  const sets = [...records, ...removals.flatMap((it) => it.slice(1))];
  const left = sets.filter(({ resource }) => current.has(resource.cloudId));
  return [...new Set(left.flatMap(recordsIn).map(({ id }) => id))];
}
