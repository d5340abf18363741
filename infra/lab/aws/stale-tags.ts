// AWS's tagging API goes on listing some resources after they are gone. moto's seldom does.
import type { Guard } from './call.ts';
import { tagList } from './clients.ts';

export function staleTags() {
  const entries = new Map<string, Record<string, string>>();
  const guard: Guard = async (call, next) => {
    const reply = await next(call);
    if (call.service !== 'tagging' || reply.status !== 200) return reply;
    const page = JSON.parse(reply.body);
    if (page.PaginationToken) return reply;
    const [{ Key, Values }] = JSON.parse(call.body).TagFilters;
    for (const [ResourceARN, tags] of entries) {
      if (Key in tags && (!Values || Values.includes(tags[Key])))
        page.ResourceTagMappingList.push({ ResourceARN, Tags: tagList(tags) });
    }
    return { ...reply, body: JSON.stringify(page) };
  };
  return {
    guard,
    /** Returns a function that drops the entry. */
    add: (arn: string, tags: Record<string, string>) => {
      entries.set(arn, tags);
      return () => void entries.delete(arn);
    },
  };
}
