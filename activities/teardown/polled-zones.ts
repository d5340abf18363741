// A large zone takes many requests to read, so a teardown that only waits does not read it at
// every poll. Whatever it writes, asks or concludes rests on a listing that the same step made.
import { LRUCache } from 'lru-cache';
import type { DnsRecord } from '../../model/cloud/findings.ts';

/** One page of Route 53. */
const SMALL_ZONES = 300;
const REUSE_MS = 30_000;

/** By teardown. */
const polled = new LRUCache<string, DnsRecord[]>({ max: 200, ttl: REUSE_MS, ttlAutopurge: true });

/** `observe` reads the zones, unless it is given their records. */
export async function observeOrPoll<Seen extends { cloud: { zoneRecords: DnsRecord[] } }>(
  teardownId: string,
  observe: (zoneRecords?: DnsRecord[]) => Promise<Seen>,
  onlyWaits: (seen: Seen, clock: number) => boolean,
): Promise<Seen & { clock?: number }> {
  const earlier = polled.get(teardownId);
  if (earlier) {
    const [seen, clock] = [await observe(earlier), Date.now()];
    // The step keeps to this clock, or a write could fall due a moment after the check.
    if (onlyWaits(seen, clock)) return { ...seen, clock };
    polled.delete(teardownId);
  }
  const seen = await observe();
  const { zoneRecords } = seen.cloud;
  if (zoneRecords.length > SMALL_ZONES && onlyWaits(seen, Date.now()))
    polled.set(teardownId, zoneRecords);
  return seen;
}
