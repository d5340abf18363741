import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { BadInput } from '../../../model/errors.ts';
import { sharedUntilAborted } from '../../shared-reading.ts';
import { hostName } from '../dns-text.ts';
import type { CloudflareApi } from './api.ts';
import { listAll } from './pages.ts';

export const Zone = z.object({
  id: z.string().min(1),
  name: z.string().overwrite(hostName),
  account: z.object({ id: z.string().optional() }).optional(),
});
export type Zone = z.infer<typeof Zone>;

/** Looking a zone up for every listing would double what a teardown spends of the budget. */
const REMEMBER_MS = 60_000;
const known = new WeakMap<CloudflareApi, LRUCache<string, Zone[]>>();

export const zonePath = ({ id }: Zone) => `/zones/${encodeURIComponent(id)}`;

/** A name takes every zone so named that the token can see, and an id takes one. */
export async function findZones(
  api: CloudflareApi,
  wanted: string[],
  signal: AbortSignal,
): Promise<Zone[]> {
  const cache = known.get(api) ?? new LRUCache<string, Zone[]>({ max: 1000, ttl: REMEMBER_MS });
  known.set(api, cache);
  const lookUp = async (entry: string, shared: AbortSignal) => {
    const zones = await readZones(api, entry, shared);
    cache.set(entry, zones);
    return zones;
  };
  const found = await Promise.all(
    wanted
      .map(hostName)
      .map(
        async (entry) =>
          cache.get(entry) ??
          sharedUntilAborted(api, `zone ${entry}`, signal, (shared) => lookUp(entry, shared)),
      ),
  );
  return [...new Map(found.flat().map((zone) => [zone.id, zone])).values()];
}

async function readZones(api: CloudflareApi, entry: string, signal: AbortSignal): Promise<Zone[]> {
  if (/^[\da-f]{32}$/.test(entry)) {
    return [(await api.send({ path: `/zones/${entry}`, result: Zone }, signal)).result];
  }
  const listing = { path: '/zones', query: { name: entry }, perPage: 50, item: Zone };
  const zones = (await listAll(api, listing, signal)).filter(({ name }) => name === entry);
  if (zones.length > 0) return zones;
  throw new BadInput(
    `dns.zones: the token of the account ${api.name} sees no Cloudflare zone ${entry}. Name the zone itself, not a subdomain in it, and give the token Zone Read for it.`,
  );
}
