// Listing by tag, and what a caller reads in order to ask for any resource by its id.
import type { World } from './deletes.ts';
import { equal, Refusal, SUBSCRIPTION, under, type Call, type Stored } from './store.ts';

export interface Listings {
  /** Resources that are gone, and that the listings still return. */
  stale: Stored[];
  /** What the caller may do across the subscription. */
  actions: string[];
}

const TEXT = "'((?:[^']|'')*)'";
const TAG_FILTER = new RegExp(`^tagName eq ${TEXT}(?: and tagValue eq ${TEXT})?$`);

/** The filter ignores case, and its reply holds no tags. */
export function listByTag({ listings }: World, { path, query }: Call, live: Stored[]): unknown[] {
  const scope = path.replace(/\/resources$/i, '');
  const all = [...live, ...(listings?.stale ?? []).filter(({ id }) => under(id, scope))];
  const filter = query.get('$filter');
  if (!filter) return all;
  const [, name, value] = TAG_FILTER.exec(filter)?.map((it) => it?.replaceAll("''", "'")) ?? [];
  if (!name) throw new Refusal(400, 'InvalidFilterInQueryString', `Invalid $filter '${filter}'.`);
  const matches = ([key, text]: [string, string]) =>
    equal(key, name) && (value === undefined || equal(text, value));
  return all
    .filter(({ tags = {} }) => Object.entries<string>(tags).some(matches))
    .map(({ tags: _tags, ...summary }) => summary);
}

export function describeProviders({ store, listings }: World, path: string): object | undefined {
  if (equal(path, `${SUBSCRIPTION}/providers/Microsoft.Authorization/permissions`))
    return { value: [{ actions: listings?.actions, notActions: [] }] };
  const [, namespace] = /^\/subscriptions\/[^/]+\/providers\/([^/]+)$/.exec(path) ?? [];
  if (!namespace) return undefined;
  const resourceTypes = [...store.all(), ...(listings?.stale ?? [])]
    .filter(({ type }) => equal(type.split('/')[0], namespace))
    .map(({ type }) => ({
      resourceType: type.slice(namespace.length + 1),
      apiVersions: ['2025-01-01-preview', '2024-01-01'],
    }));
  return { namespace, resourceTypes };
}
