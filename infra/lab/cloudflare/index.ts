// A loopback stand-in for Cloudflare's zones and DNS records. It runs in the calling process.
import { startCodeHost, type Answer, type Call } from '../code-host.ts';
import { Refusal } from '../json-api.ts';
import { CLOUDFLARE_TOKENS, route, type World } from './routes.ts';
import { newId, normalized } from './store.ts';
import { seedsFor } from './zone.ts';

export { CLOUDFLARE_TOKENS } from './routes.ts';
export type { LabCloudflareZone } from './zone.ts';

export type LabCloudflare = Awaited<ReturnType<typeof startCloudflare>>;

export function failure(status: number, code: number, message: string): Answer {
  const errors = [{ code, message }];
  return { status, body: { success: false, errors, messages: [], result: null } };
}

export async function startCloudflare() {
  const world: World = { zones: [], tuning: { largestPage: 5000 } };
  /** Whoever exceeds it is blocked for a whole period. */
  const rateLimit = { requests: 1200, perMs: 300_000, blockedUntil: 0 };
  let recent: number[] = [];

  function serve(call: Call): Answer {
    const now = Date.now();
    if (now >= rateLimit.blockedUntil) {
      recent = [...recent.filter((at) => now - at < rateLimit.perMs), now];
      if (recent.length > rateLimit.requests) rateLimit.blockedUntil = now + rateLimit.perMs;
    }
    if (now < rateLimit.blockedUntil) {
      return {
        ...failure(429, 971, 'Please wait and consider throttling your request speed'),
        headers: { 'retry-after': `${Math.ceil((rateLimit.blockedUntil - now) / 1000)}` },
      };
    }
    try {
      const body = { success: true, errors: [], messages: [], ...route(world, call) };
      return { status: 200, body };
    } catch (error) {
      if (error instanceof Refusal) return failure(error.status, Number(error.code), error.message);
      return failure(400, 9207, `Request body is invalid: ${String(error)}`);
    }
  }

  const host = await startCodeHost(serve);
  return {
    ...host,
    /** For `accounts` in the config. Its budget is larger than `rateLimit` allows. */
    account: {
      provider: 'cloudflare' as const,
      token: CLOUDFLARE_TOKENS.user,
      endpoint: `${host.url}/client/v4`,
      budgetScale: 100,
    },
    zone(name: string, ownerId: string) {
      const zone = { id: newId(), name: normalized(name), records: [] };
      world.zones.push(zone);
      return seedsFor(zone, ownerId);
    },
    removeZone(id: string) {
      world.zones = world.zones.filter((zone) => zone.id !== id);
    },
    /** The calls that were to change something, refused ones included. */
    writes: () => host.calls().filter(({ method }) => method !== 'GET'),
    tuning: world.tuning,
    rateLimit,
  };
}
