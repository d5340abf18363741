import type { Principal } from '../principal.ts';
import { selectTeardowns } from '../report/select.ts';
import type { Counts, CountsQuery } from '../schemas.ts';
import type { ApiContext } from './context.ts';
import { isFoundBy } from './list.ts';

const EVER = '1970-01-01';

/** From the report's summaries, since a list would have to read every run. */
export async function countTeardowns(
  context: ApiContext,
  principal: Principal,
  { search, cluster, since = EVER }: CountsQuery,
): Promise<Counts> {
  const { summaries, kept } = await selectTeardowns(context, principal, { cluster, since });
  const states: Counts['states'] = {};
  for (const { id, subject, state } of summaries) {
    if (kept.has(id) && isFoundBy(search, { id, ...subject }))
      states[state] = (states[state] ?? 0) + 1;
  }
  return { states };
}
