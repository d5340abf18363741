import { z } from 'zod';
import { failed, ok, unchecked, warning, type Finding } from '../../../model/doctor.ts';
import type { CloudflareApi } from './api.ts';
import { hasStatus } from './errors.ts';
import { Zone } from './zones.ts';

export const GRANT = 'Zone Read and DNS Edit, on the zones in dns.zones, to the API token';
const EXPIRES_SOON_MS = 14 * 24 * 3_600_000;

const Token = z.object({ status: z.string(), expires_on: z.string().nullish() });

/** User and account tokens are verified at different paths, but both can list zones. */
export async function someZones(api: CloudflareApi, signal: AbortSignal): Promise<Zone[]> {
  const call = { path: '/zones', query: { per_page: '5' }, result: z.array(Zone) };
  return (await api.send(call, signal)).result;
}

export async function examineToken(api: CloudflareApi, signal: AbortSignal): Promise<Finding> {
  const [zone] = await someZones(api, signal);
  if (!zone) return failed('The token can see no zone.', `Grant ${GRANT}.`);
  const owners = [
    ['user', '/user'],
    ['account', `/accounts/${encodeURIComponent(zone.account?.id ?? '')}`],
  ];
  for (const [owner, path] of owners) {
    try {
      const { result } = await api.send({ path: `${path}/tokens/verify`, result: Token }, signal);
      return findingFor(`The ${owner} token`, result);
    } catch (error) {
      if (!hasStatus(error, 400, 401, 403, 404)) throw error;
    }
  }
  return unchecked(
    'The token lists zones, but Cloudflare did not say when it expires.',
    "Look the token up in Cloudflare's dashboard.",
  );
}

function findingFor(token: string, { status, expires_on: end }: z.infer<typeof Token>): Finding {
  const fix = "Create a new token in Cloudflare's dashboard, and put it in the config.";
  if (status !== 'active') return failed(`${token} is ${status}.`, fix);
  if (!end) return ok(`${token} is active, and does not expire.`);
  const detail = `${token} is active, and expires at ${end}.`;
  return Date.parse(end) - Date.now() < EXPIRES_SOON_MS ? warning(detail, fix) : ok(detail);
}
