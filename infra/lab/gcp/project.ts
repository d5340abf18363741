// What is asked of a whole project: Cloud Asset Inventory's search, and the caller's permissions.
import { Refusal, type Json } from '../json-api.ts';
import { ok, pageOf, unlessEmpty, type Route } from './world.ts';

export const project: Route = (world, call) => {
  if (call.path.endsWith(':testIamPermissions')) {
    const asked: string[] = call.body?.permissions ?? [];
    if (asked.length > 100) throw new Refusal(400, 'INVALID_ARGUMENT', 'Too many permissions.');
    const granted = asked.filter(
      (it) => !world.tuning.denied.some((start) => it.startsWith(start)),
    );
    return ok({ permissions: unlessEmpty(granted) });
  }
  if (!call.path.endsWith(':searchAllResources')) return undefined;
  const [, key, value] =
    /^labels\.([\w-]+)(?::\*|="(.*)")$/.exec(call.query.get('query') ?? '') ?? [];
  if (!key) throw new Refusal(400, 'INVALID_ARGUMENT', 'The query cannot be parsed.');
  const found = world.assets.filter(
    ({ labels }: Json) => key in labels && (value ?? labels[key]) === labels[key],
  );
  const { items, nextPageToken } = pageOf(world, call, found);
  return ok({ results: unlessEmpty(items), nextPageToken });
};
