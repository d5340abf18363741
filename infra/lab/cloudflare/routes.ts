import type { Call } from '../code-host.ts';
import { Refusal } from '../json-api.ts';
import {
  applyBatch,
  createRecord,
  deleteRecord,
  findRecord,
  normalized,
  type StoredZone,
} from './store.ts';

export const ACCOUNT_ID = '01a7362d577a6c3019a474fd6f485823';

export const CLOUDFLARE_TOKENS = {
  user: 'lab-cloudflare-user-token',
  account: 'cfat_lab-cloudflare-account-token',
  /** A user's, with DNS Read in place of DNS Edit. */
  readOnly: 'lab-cloudflare-read-only-token',
};

export interface World {
  zones: StoredZone[];
  tuning: { largestPage: number; tokenExpiresOn?: string };
}

const notAllowed = () => new Refusal(403, '10000', 'Authentication error');

/** Returns the fields of a successful reply. */
export function route({ zones, tuning }: World, call: Call): object {
  const { method, url, headers } = call;
  const path = url.pathname.replace(/^\/client\/v4/, '');
  const noRoute = new Refusal(404, '7003', `Could not route to ${url.pathname}`);
  if (path === url.pathname) throw noRoute;
  const token = /^Bearer (.+)$/.exec(headers.authorization ?? '')?.[1];
  if (!token) throw new Refusal(400, '9106', 'Missing Authorization header');
  const isKnown = Object.values(CLOUDFLARE_TOKENS).includes(token);

  if (path.endsWith('/tokens/verify')) {
    const owner = token === CLOUDFLARE_TOKENS.account ? `/accounts/${ACCOUNT_ID}` : '/user';
    if (!isKnown || path !== `${owner}/tokens/verify`)
      throw new Refusal(401, '1000', 'Invalid API Token');
    return { result: { id: ACCOUNT_ID, status: 'active', expires_on: tuning.tokenExpiresOn } };
  }
  if (!isKnown) throw new Refusal(403, '9109', 'Invalid access token');
  if (method !== 'GET' && token === CLOUDFLARE_TOKENS.readOnly) throw notAllowed();

  const name = url.searchParams.get('name.exact') ?? url.searchParams.get('name');
  const isNamed = (item: { name: string }) => name === null || item.name === normalized(name);
  if (method === 'GET' && path === '/zones')
    return paged(url, zones.filter(isNamed).map(zoneJson), { usual: 20, largest: 50 });

  const [, zoneId, rest = ''] = /^\/zones\/(\w+)(.*)$/.exec(path) ?? [];
  if (!zoneId) throw noRoute;
  const zone = zones.find(({ id }) => id === zoneId);
  if (!zone) throw notAllowed();
  const [, id = ''] = /\/([\da-f]{32})$/.exec(rest) ?? [];
  switch (`${method} ${id ? rest.replace(id, 'ID') : rest}`) {
    case 'GET ':
      return { result: zoneJson(zone) };
    case 'GET /dns_records': {
      const key = (record: { type: string; name: string }) => `${record.type} ${record.name}`;
      const listed = zone.records.filter(isNamed).toSorted((a, b) => key(a).localeCompare(key(b)));
      return paged(url, listed, { usual: 100, largest: tuning.largestPage });
    }
    case 'GET /dns_records/ID':
      return { result: findRecord(zone, id) };
    case 'POST /dns_records':
      return { result: createRecord(zone, JSON.parse(call.body)) };
    case 'POST /dns_records/batch':
      return { result: applyBatch(zone, JSON.parse(call.body)) };
    case 'DELETE /dns_records/ID':
      return { result: { id: deleteRecord(zone, id).id } };
    default:
      throw noRoute;
  }
}

function zoneJson({ id, name }: StoredZone) {
  return { id, name, status: 'active', type: 'full', account: { id: ACCOUNT_ID, name: 'Lab' } };
}

function paged({ searchParams }: URL, items: object[], sizes: { usual: number; largest: number }) {
  const size = Math.min(sizes.largest, Number(searchParams.get('per_page')) || sizes.usual);
  const page = Number(searchParams.get('page')) || 1;
  const result = items.slice((page - 1) * size, page * size);
  const totals = { total_count: items.length, total_pages: Math.ceil(items.length / size) };
  return { result, result_info: { page, per_page: size, count: result.length, ...totals } };
}
