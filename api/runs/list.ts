import { REQUESTS, requestDoc } from '../../activities/archive/documents.ts';
import { idPrefix, kindOfId } from '../../model/ids.ts';
import { InvalidFields } from '../../model/input/check.ts';
import type { Principal } from '../principal.ts';
import type { ListQuery, Page } from '../schemas.ts';
import { maySee } from './access.ts';
import type { ApiContext, RequestOf, RunKind } from './context.ts';
import { readLasting } from './memory.ts';
import { Overview } from './overview.ts';
import { subjectOf, viewOf, type ViewOf } from './view.ts';

/** A filter that matches little would otherwise read the whole archive in one request. */
const MOST_EXAMINED = 2000;
const BATCH = 50;

/** Newest first. A page can be short, or empty, and still have a `next`. */
export async function listRuns<K extends RunKind>(
  context: ApiContext,
  principal: Principal,
  kind: K,
  { limit, after, ...filter }: ListQuery,
): Promise<Page<ViewOf<RequestOf<K>>>> {
  if (after !== undefined && kindOfId(after) !== kind) {
    throw new InvalidFields([{ field: 'after', message: "must be an earlier page's next" }]);
  }
  const { archive } = context;
  const overview = new Overview(context);
  const fits = (field: keyof typeof filter, value: string) => (filter[field] ?? value) === value;
  const examine = async (id: string) => {
    const request = (await readLasting(context, requestDoc(id))) as RequestOf<K>;
    const { name, cluster } = subjectOf(request);
    if (!fits('name', name) || !fits('cluster', cluster)) return [];
    if (!maySee(context.config, principal, request.spec)) return [];
    const status = await overview.statusOf(request);
    return fits('state', status.state) ? [await viewOf(context, request, status)] : [];
  };

  const prefix = idPrefix(kind);
  const ids = await archive.names(REQUESTS, { prefix, after, limit: MOST_EXAMINED + 1 });
  const end = Math.min(ids.length, MOST_EXAMINED);
  const items: ViewOf<RequestOf<K>>[] = [];
  let examined = 0;
  while (examined < end && items.length < limit) {
    const batch = ids.slice(examined, examined + Math.min(BATCH, limit - items.length));
    items.push(...(await Promise.all(batch.map(examine))).flat());
    examined += batch.length;
  }
  return { items, next: examined < ids.length ? (ids[examined - 1] ?? null) : null };
}
