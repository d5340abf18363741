// Resource Manager's paths, as its REST specification gives them.
import { readFileSync } from 'node:fs';
import { checkLockdown, deleteResource, GROUP, type World } from './deletes.ts';
import { BALANCER, putBalancer } from './network.ts';
import { RECORD_SET, writeRecordSet, ZONE } from './record-sets.ts';
import { describeProviders, listByTag } from './tags.ts';
import {
  equal,
  newEtag,
  Refusal,
  SUBSCRIPTION,
  SUBSCRIPTION_ID,
  under,
  type Answer,
  type Call,
  type Store,
  type Stored,
} from './store.ts';

/** So small that every listing in every test has pages. */
const PAGE_SIZE = 3;
const LOCK = 'Microsoft.Authorization/locks';

export function route(world: World, call: Call, origin: string): Answer {
  const { store, operations } = world;
  const { method, path, query } = call;
  if (!query.has('api-version')) {
    throw new Refusal(400, 'MissingApiVersionParameter', 'The api-version is required.');
  }
  if (!under(path, SUBSCRIPTION)) {
    throw new Refusal(404, 'SubscriptionNotFound', 'The subscription could not be found.');
  }
  if (method === 'GET') {
    if (equal(path, SUBSCRIPTION)) {
      return { status: 200, body: { id: path, subscriptionId: SUBSCRIPTION_ID, state: 'Enabled' } };
    }
    if (/^\/[^/]+\/[^/]+\/operation(s|Results)\//.test(path)) return operations.poll(path);
    const described = describeProviders(world, path);
    if (described) return { status: 200, body: described };
    const items = /\/resources$/i.test(path)
      ? listByTag(world, call, listing(store, path) as Stored[])
      : listing(store, path);
    return { status: 200, body: items ? page(items, call, origin) : store.require(path) };
  }
  if (RECORD_SET.test(path)) return writeRecordSet(store, call);
  if (method === 'DELETE') return deleteResource(world, call);

  const [, id = path, action] =
    /^(.+)\/(listClusterUserCredential|providers\/Microsoft\.Resources\/tags\/default)$/.exec(
      path,
    ) ?? [];
  const target = store.require(id);
  store.checkLocks(id, 'write');
  checkLockdown(world, id);
  if (method === 'PUT' && target.type === BALANCER)
    return putBalancer(store, operations, call, target);
  if (method === 'PATCH' && action) return mergeTags(target, call);
  if (method === 'POST' && action) return credentials(world, target);
  throw new Refusal(405, 'MethodNotAllowed', `The stand-in does not serve ${method} ${path}.`);
}

function listing(store: Store, path: string): unknown[] | undefined {
  if (equal(path, `${SUBSCRIPTION}/resourcegroups`)) return store.ofType(GROUP);
  const [, scope, type] =
    /^(\/subscriptions\/[^/]+(?:\/resourceGroups\/[^/]+)?)\/(?:providers\/([^/]+\/[^/]+)|resources)$/i.exec(
      path,
    ) ?? [];
  const [, zone] = /^(.+\/dnszones\/[^/]+)\/(recordsets|all)$/i.exec(path) ?? [];
  if (zone) {
    const { id } = store.require(zone);
    return store.all().filter((one) => under(one.id, id) && one.type.startsWith(`${ZONE}/`));
  }
  if (!scope) return undefined;
  store.requireGroupOf(scope);
  const inScope = store.all().filter(({ id }) => under(id, scope));
  if (type)
    return inScope
      .filter((one) => equal(one.type, type))
      .map(({ createdTime: _time, ...one }) => one);
  return inScope
    .filter((one) => ![GROUP, LOCK].includes(one.type) && !RECORD_SET.test(one.id))
    .map(({ properties: _properties, etag: _etag, ...summary }) => summary);
}

/** It goes on from the last id, so that a deletion between two pages hides nothing. */
function page(items: unknown[], { path, query }: Call, origin: string) {
  const after = query.get('$skipToken') ?? '';
  const rest = (items as Stored[])
    .filter(({ id }) => id > after)
    .toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const value = rest.slice(0, PAGE_SIZE);
  if (rest.length <= PAGE_SIZE) return { value };
  const next = new URLSearchParams(query);
  next.set('$skipToken', value.at(-1)?.id ?? '');
  return { value, nextLink: `${origin}${encodeURI(path)}?${next.toString()}` };
}

function mergeTags(target: Stored, { body }: Call): Answer {
  const tags = body?.properties?.tags ?? {};
  if (Object.keys(tags).some((key) => /[<>%&\\?/]/.test(key))) {
    throw new Refusal(400, 'InvalidTagNameCharacters', 'A tag name has a reserved character.');
  }
  target.tags = body?.operation === 'Merge' ? { ...target.tags, ...tags } : tags;
  target.eTag &&= newEtag();
  return { status: 200, body: { properties: { tags: target.tags } } };
}

function credentials({ clusters }: World, cluster: Stored): Answer {
  const file = clusters.get(cluster)?.kubeconfig;
  if (!file) throw new Refusal(400, 'BadRequest', `${cluster.id} was given no kubeconfig.`);
  const config = JSON.parse(readFileSync(file, 'utf8'));
  if (cluster.properties.aadProfile) {
    const args = ['get-token', '--login', 'devicecode'];
    const exec = { apiVersion: 'client.authentication.k8s.io/v1beta1', command: 'kubelogin', args };
    config.users[0].user = { exec };
  }
  const value = btoa(JSON.stringify(config));
  return { status: 200, body: { kubeconfigs: [{ name: 'clusterUser', value }] } };
}
