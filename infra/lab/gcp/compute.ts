// Compute Engine. Every collection behaves alike, as in its discovery document.
import { Refusal, type Call, type Json } from '../json-api.ts';
import { linkTo, newId, parentOf, PROJECT, type Store } from './store.ts';
import { ok, pageOf, unlessEmpty, type Route, type World } from './world.ts';

const PATH =
  /^\/compute\/v1\/(projects\/[^/]+)(?:\/(aggregated|global|(?:zones|regions)\/[^/]+)\/(\w+)(?:\/([^/]+)(\/wait)?)?)?$/;

/** Stores a resource at a path such as `global/urlMaps/web`, with the fields that Compute adds. */
export function insert(store: Store, where: string, fields: Json = {}): Json {
  const path = where.startsWith('projects/') ? where : `${PROJECT}/${where}`;
  const scope = parentOf(parentOf(path));
  const place = /\/(zone|region)s\//.exec(scope)?.[1];
  return store.put(path, {
    id: newId(),
    name: path.split('/').at(-1),
    selfLink: linkTo(path),
    creationTimestamp: new Date().toISOString(),
    ...(place && { [place]: linkTo(scope) }),
    ...fields,
  });
}

export const compute: Route = (world, call) => {
  const [matched, project = '', scope, collection = '', name, wait] = PATH.exec(call.path) ?? [];
  if (!matched) return undefined;
  const path = [project, scope, collection, name].filter(Boolean).join('/');
  // `wait` may return before the operation is done, and here it always does.
  if (collection === 'operations' && (wait || call.method === 'GET')) {
    return ok(world.operations.poll(path));
  }
  if (call.method === 'DELETE' && name) return ok(remove(world, call, path));
  if (call.method !== 'GET') return undefined;
  if (!scope) return ok({ name: project.split('/')[1] });
  if (name) return ok(world.store.require(path));
  if (scope === 'aggregated') return ok(aggregatedList(world, call, project, collection));
  if (world.tuning.unreachable.includes(scope)) throw unavailable(scope);
  const { items, nextPageToken } = pageOf(world, call, world.store.within(path));
  return ok({ items: unlessEmpty(items), nextPageToken });
};

const unavailable = (scope: string) =>
  new Refusal(503, 'backendError', `${scope} is currently unavailable.`);

function aggregatedList(world: World, call: Call, project: string, collection: string): Json {
  const { unreachable } = world.tuning;
  if (unreachable[0] && call.query.get('returnPartialSuccess') !== 'true') {
    throw unavailable(unreachable[0]);
  }
  const hasGlobal =
    call.query.get('includeAllScopes') === 'true' ||
    !['addresses', 'forwardingRules'].includes(collection);
  const all = world.store
    .entries()
    .filter(([path]) => path.startsWith(`${project}/`) && parentOf(path).endsWith(`/${collection}`))
    .map(([path, item]) => ({ scope: path.split('/').slice(2, -2).join('/'), item }))
    .filter(({ scope }) => !unreachable.includes(scope))
    .filter(({ scope }) => scope !== 'global' || hasGlobal);
  const page = pageOf(world, call, all);
  const items: Json = {
    'regions/asia-east1': { warning: { code: 'NO_RESULTS_ON_PAGE', message: 'No results.' } },
  };
  for (const { scope, item } of page.items) {
    items[scope] = { [collection]: [...(items[scope]?.[collection] ?? []), item] };
  }
  return { items, nextPageToken: page.nextPageToken, unreachables: unlessEmpty(unreachable) };
}

/** A resource is in use while it has `users`, or while another links to it or answers at its address. */
function requireUnused(store: Store, path: string): void {
  const linksHere = ({ users: _users, selfLink: _self, description: _text, ...rest }: Json) =>
    JSON.stringify(rest).includes(`${path}"`);
  const { address } = store.require(path);
  const user =
    store.get(path)?.users?.find((link: string) => store.get(link)) ??
    store
      .entries()
      .find(([, item]) => linksHere(item) || (address && item.IPAddress === address))?.[0];
  if (!user) return;
  const message = `The resource '${path}' is already being used by '${user}'`;
  throw new Refusal(400, 'resourceInUseByAnotherResource', message);
}

function remove({ store, operations, tuning }: World, { query }: Call, path: string): Json {
  const clientOperationId = query.get('requestId') ?? undefined;
  const repeated = operations.all().find((it) => it.clientOperationId === (clientOperationId ?? 0));
  if (repeated) return repeated;
  const { id: targetId } = store.require(path);
  if (operations.isRunningOn(path)) {
    throw new Refusal(400, 'resourceNotReady', `The resource '${path}' is not ready`);
  }
  if (tuning.inUse === 'reply') requireUnused(store, path);
  return operations.start(
    {
      target: path,
      finish() {
        requireUnused(store, path);
        store.remove(path);
      },
      failed: ({ status, code, message }) => ({
        httpErrorStatusCode: status,
        error: {
          errors: [{ code: code.replace(/(?<=[a-z])[A-Z]/g, '_$&').toUpperCase(), message }],
        },
      }),
    },
    { operationType: 'delete', targetLink: linkTo(path), targetId, clientOperationId },
  );
}
