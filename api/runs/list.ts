import { REQUESTS } from '../../activities/archive/documents.ts';
import { idPrefix, kindOfId, timeOfId } from '../../model/ids.ts';
import { InvalidFields } from '../../model/input/check.ts';
import { instantOf, isWithin, mayBeWithin } from '../../model/period.ts';
import type { RunRequest } from '../../model/run.ts';
import { HoldSpec, reachesBeyondNames, Spec } from '../../model/spec.ts';
import { subjectOf } from '../../model/run-subject.ts';
import { matchesSearch } from '../../model/search.ts';
import type { Principal } from '../principal.ts';
import type { ListQuery, Page } from '../schemas.ts';
import { hasScope } from '../scope.ts';
import { maySee } from './access.ts';
import type { ApiContext, RequestOf, RunKind } from './context.ts';
import { listedRequest } from './cache.ts';
import { CachedStatuses } from './cached-statuses.ts';
import { viewOf, type ViewOf } from './view.ts';

/** A filter that matches little would otherwise read the whole archive in one request. */
const MOST_EXAMINED = 2000;
const BATCH = 50;

/** Newest first. A page can be short, or empty, and still have a `next`. */
export async function listRuns<K extends RunKind>(
  context: ApiContext,
  principal: Principal,
  kind: K,
  { limit, after, since, search, ...filter }: ListQuery,
): Promise<Page<ViewOf<RequestOf<K>>>> {
  if (after !== undefined && kindOfId(after) !== kind) {
    throw new InvalidFields([{ field: 'after', message: "must be an earlier page's next" }]);
  }
  const { archive } = context;
  const period = { since: since ? instantOf(since, Date.now()) : 0, until: Infinity };
  const statuses = new CachedStatuses(context);
  const fits = (field: keyof typeof filter, value: string) => (filter[field] ?? value) === value;
  const examine = async (id: string) => {
    const damaged: string[] = [];
    const found = await listedRequest(context, id, damaged);
    const request = (found ?? unknownRequest(kind, id)) as RequestOf<K>;
    const { name, cluster } = subjectOf(request);
    if (!fits('name', name) || !fits('cluster', cluster)) return [];
    if (!isFoundBy(search, { ...request, name, namespaces: namespacesOf(request) })) return [];
    if (since && !isWithin(period, request.requestedAt)) return [];
    // Without its request, a run could be about any cluster.
    if (found ? !maySee(context.config, principal, found.spec) : !hasScope(principal, 'viewer', {}))
      return [];
    const known = await statuses.statusOf(request);
    const status = { ...known, damaged: [...damaged, ...(known.damaged ?? [])] };
    return fits('state', status.state) ? [await viewOf(context, request, status)] : [];
  };

  const prefix = idPrefix(kind);
  const names = await archive.names(REQUESTS, { prefix, after, limit: MOST_EXAMINED + 1 });
  const ids = since ? names.filter((id) => mayBeWithin(period, id)) : names;
  const end = Math.min(ids.length, MOST_EXAMINED);
  const items: ViewOf<RequestOf<K>>[] = [];
  let examined = 0;
  while (examined < end && items.length < limit) {
    // Never past `end`, since the one id beyond it is what shows that there is a next page.
    const batch = ids.slice(
      examined,
      examined + Math.min(BATCH, limit - items.length, end - examined),
    );
    items.push(...(await Promise.all(batch.map(examine))).flat());
    examined += batch.length;
  }
  return { items, next: examined < ids.length ? (ids[examined - 1] ?? null) : null };
}

/** A teardown of several namespaces is found by any of them. */
export function isFoundBy(
  search: string | undefined,
  run: { id: string; name?: string; requestedBy?: string; namespaces?: string[] },
): boolean {
  const { id, name, requestedBy, namespaces = [] } = run;
  return matchesSearch(search ?? '', [name, requestedBy, ...namespaces], [id]);
}

/** As a teardown's summary has them, so that a search and its counts agree. */
function namespacesOf(request: RunRequest): string[] | undefined {
  if (request.kind === 'hold' || reachesBeyondNames(request.spec)) return undefined;
  return request.spec.namespaces;
}

/** Stands in for a damaged request that Temporal has forgotten, so that its run keeps a row. */
function unknownRequest(kind: RunKind, id: string): RunRequest {
  const unknown = 'unknown';
  const request = { id, requestedBy: unknown, requestedAt: timeOfId(id) };
  if (kind === 'hold')
    return { ...request, kind, spec: HoldSpec.parse({ controller: unknown, cluster: unknown }) };
  return {
    ...request,
    kind,
    teardownId: unknown,
    spec: Spec.parse({ name: unknown, cluster: unknown }),
  };
}
