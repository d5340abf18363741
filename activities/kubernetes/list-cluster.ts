// Lists a cluster: the environment's objects first, then what planning asks about the rest.
import { Refused } from '../../model/errors.ts';
import { inOtherNamespaces } from '../../model/helm/neighbours.ts';
import { namespacesMadeByReleases, uninstallsReleases } from '../../model/helm/ownership.ts';
import type { Inventory } from '../../model/kubernetes/inventory.ts';
import { isCustom, type ApiKind } from '../../model/kubernetes/kinds.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { deployedClusterObjects } from '../../model/planning/deployed-cluster-objects.ts';
import { Environment, type History, type Policy } from '../../model/planning/environment.ts';
import { deployedIn } from '../../model/planning/evidence/arrivals.ts';
import {
  clusterKindsWanted,
  couldDependOn,
  definitionsWanted,
  isAlwaysReadInFull,
  isSearchedInFull,
  isSearchStale,
  namespacesWanted,
  needsBody,
  needsSearchEverywhere,
  typesWanted,
} from '../../model/planning/listings.ts';
import { resolveScope, type Scope } from '../../model/planning/scope.ts';
import type { Spec } from '../../model/spec.ts';
import { readReleaseRecords } from '../helm/read-records.ts';
import { hasStatus, type KubeApi } from './api.ts';
import { readControllerEvidence } from './controller-evidence.ts';
import { kindOf } from './discovery.ts';
import { mayHaveContents } from './emptied-namespaces.ts';
import { NAMESPACES } from './paths.ts';
import { get, list, MOST_SEPARATE_NAMESPACES, TooMany } from './read.ts';
import { Reader } from './reader.ts';
import { Search } from './search.ts';

export interface ClusterIdentity {
  /** kube-system's. */
  uid: string;
  createdAt: string;
  server: string;
}

export async function identifyCluster(api: KubeApi): Promise<ClusterIdentity> {
  const system = await get(api, { ...NAMESPACES, name: 'kube-system' }).catch((error: unknown) => {
    if (hasStatus(error, 403))
      throw new Refused(`The cluster cannot be identified: ${error.message}`);
    if (hasStatus(error, 401))
      throw new Error(`The API server at ${api.server} rejects Unwind's credentials.`);
    throw error;
  });
  if (!system) throw new Error(`The server at ${api.server} has no kube-system namespace.`);
  return { uid: system.uid, createdAt: system.createdAt, server: api.server };
}

export interface ListClusterOptions {
  /** Missing until the teardown has been planned. */
  scope?: Scope;
  /** Missing for a diagnosis, which deletes nothing and so searches no other namespace. */
  history?: History;
  requestedAt?: string;
  /** The namespaces that its Helm releases turned out to have made. */
  fromReleases?: Scope['namespaces'];
}

export async function listCluster(
  api: KubeApi,
  spec: Spec,
  policy: Policy,
  options: ListClusterOptions = {},
): Promise<Environment> {
  const { history, requestedAt, fromReleases = [] } = options;
  const reader = await Reader.open(api);
  const { inventory } = reader;
  const selects = spec.selector !== undefined || spec.deleteCluster;
  const clusterScoped = clusterKindsWanted(inventory.kinds, selects ? undefined : history);
  await reader.read(clusterScoped, selects, (kind) => ({ full: isAlwaysReadInFull(kind) }));
  if (!inventory.knowsAll('Namespace'))
    throw new Refused('Unwind is not allowed to list namespaces.');

  const scope = options.scope ?? resolveScope(spec, inventory);
  scope.namespaces.push(...fromReleases);
  const view = untilChanged(
    inventory,
    scope,
    () => new Environment(spec, scope, inventory, policy, history),
  );
  const outline = view();
  const names = [...outline.names];
  const search = new Search(reader, outline.names);
  const maySearch = !!history && !spec.deleteCluster && !spec.orphans;
  // The first listing searches every kind. Later ones search only custom kinds, which costs no more requests.
  if (maySearch && history.toDelete.size === 0) await search.everything();
  else if (maySearch && outline.members.some(({ deletedAt }) => !deletedAt))
    await search.customKinds();

  const most = policy.config.limits?.objectsPerEnvironment ?? Infinity;
  const kinds = search.uncovered.filter(mayHaveContents(outline));
  await readContents(reader, kinds, names, spec.deleteCluster, most).catch((error: unknown) => {
    if (!(error instanceof TooMany)) throw error;
    throw new Refused(`It has more than ${most} objects (limits.objectsPerEnvironment).`);
  });
  if (maySearch && uninstallsReleases(outline)) await readReleaseRecords(reader, names);
  let env = view();
  const made = (maySearch && !options.scope ? namespacesMadeByReleases(env) : [])
    .filter((namespace) => !scope.namespaces.some(({ name }) => name === namespace.name))
    .map(({ name, uid }) => ({ name, uid, fromRelease: true }));
  if (made.length > 0)
    return listCluster(api, spec, policy, { ...options, fromReleases: [...fromReleases, ...made] });
  if (maySearch && isSearchStale(env)) await search.everything();
  await Promise.all([
    readBodies(reader, env.members.filter(needsBody)),
    maySearch && readRelated(reader, env),
    readEach(reader, definitionsWanted(env, search.triedEverything)),
  ]);
  env = await readSurroundings(reader, search, view, names);
  const deployed = maySearch && !options.scope ? deployedClusterObjects(env) : [];
  scope.objects.push(...deployed);
  if (deployed.length > 0) env = await readSurroundings(reader, search, view, names);
  if (search.triedEverything) await readNeighbours(reader, env);
  // A controller's state is worked out once, with the age of its Lease.
  inventory.now = api.now;
  await readControllerEvidence(reader, env);
  if (!spec.deleteCluster) await confirmNamespaces(reader, names);
  inventory.now = api.now;
  env = view();
  if (!options.scope && requestedAt)
    scope.deployed = deployedIn(env, Date.parse(requestedAt) + api.now - Date.now());
  return env;
}

/** An environment remembers what it has worked out, so it serves only until what it was made from changes. */
function untilChanged(
  inventory: Inventory,
  scope: Scope,
  make: () => Environment,
): () => Environment {
  let last: { state: string; env: Environment } | undefined;
  return () => {
    const { version, readInFull, gaps, releaseRecords } = inventory;
    const state = [
      version,
      readInFull.size,
      gaps.length,
      releaseRecords.size,
      scope.objects.length,
    ].join();
    if (last?.state !== state) last = { state, env: make() };
    return last.env;
  };
}

async function readContents(
  reader: Reader,
  kinds: ApiKind[],
  names: string[],
  wholeCluster = false,
  most = Infinity,
): Promise<void> {
  const ours = new Set(names);
  const isOurs = ({ namespace = '' }: KubeObject) => ours.has(namespace);
  const together = wholeCluster || names.length > MOST_SEPARATE_NAMESPACES;
  await Promise.all(
    (together ? [undefined] : names).map((namespace) =>
      reader.read(
        kinds,
        true,
        (kind) => ({
          namespace,
          full: isAlwaysReadInFull(kind),
          most: namespace || wholeCluster ? most : undefined,
        }),
        (object) => !!object.body || isOurs(object),
      ),
    ),
  );
  if (reader.inventory.all.filter(isOurs).length > most) throw new TooMany();
}

async function readBodies(reader: Reader, objects: KubeObject[]): Promise<void> {
  const collections = new Map(
    objects.map((object) => [`${object.type} ${object.namespace}`, object]),
  );
  await Promise.all(
    [...collections.values()]
      .filter(({ body }) => !body)
      .map((object) =>
        reader.read([object], true, () => ({ namespace: object.namespace, full: true })),
      ),
  );
}

async function readEach({ api, inventory }: Reader, objects: KubeObject[]): Promise<void> {
  const read = await Promise.all(
    objects.map((object) =>
      get(api, object, true).catch((error: unknown) => {
        if (!hasStatus(error, 403)) throw error;
        inventory.unsearched.set(object.type, error.message);
      }),
    ),
  );
  inventory.add(read.filter((object) => object !== undefined));
}

/** What earlier listings found in other namespaces. Unlisted, it would be taken for gone. */
async function readRelated(reader: Reader, { history, names }: Environment): Promise<void> {
  const { inventory } = reader;
  const collections = new Map(
    history.related
      .filter(({ namespace = '' }) => !names.has(namespace))
      .map((each) => [`${each.apiVersion} ${each.kind} ${each.namespace}`, each]),
  );
  await Promise.all(
    [...collections.values()].map(async (resource) => {
      const kind = kindOf(inventory.kinds, resource);
      if (!kind || inventory.readInFull.has(kind.type)) return;
      const full = isCustom(kind) || isAlwaysReadInFull(kind) || isSearchedInFull(kind);
      // The metadata of cluster-scoped kinds has been listed already.
      if (!full && !kind.namespaced) return;
      await reader.read([kind], false, () => ({ namespace: resource.namespace, full }));
    }),
  );
}

/** The search reads only the metadata of pods and Jobs, which may use what a release put beside them. */
async function readNeighbours(reader: Reader, env: Environment): Promise<void> {
  const kinds = reader.inventory.kinds.filter(({ type }) => ['Pod', 'Job.batch'].includes(type));
  const namespaces = new Set(inOtherNamespaces(env).map(({ namespace }) => namespace));
  await Promise.all(
    [...namespaces].map((namespace) =>
      reader.read(kinds, false, () => ({ namespace, full: true })),
    ),
  );
}

/** Each answer can raise new questions. Returns the environment once there are none. */
async function readSurroundings(
  reader: Reader,
  search: Search,
  view: () => Environment,
  names: string[],
): Promise<Environment> {
  const { inventory } = reader;
  const namespaced = inventory.kinds.filter((kind) => kind.namespaced);
  const [triedTypes, triedNames] = [new Set(inventory.readInFull), new Set(names)];
  let searched = inventory.searchedEverywhere;
  for (;;) {
    const env = view();
    if (search.addRelevant(env)) continue;
    const types = new Set(typesWanted(env)).difference(triedTypes);
    const kinds = inventory.kinds.filter(({ type }) => types.has(type));
    const others = [...new Set(namespacesWanted(env)).difference(triedNames)].filter((namespace) =>
      inventory.namespaceOf({ namespace }),
    );
    for (const type of types) triedTypes.add(type);
    for (const name of others) triedNames.add(name);
    if (kinds.length + others.length > 0) {
      await reader.read(kinds, false, () => ({ full: true }));
      await readContents(reader, namespaced, others);
    } else if (!searched && needsSearchEverywhere(env)) {
      searched = true;
      const rest = namespaced.filter(({ type }) => !inventory.readInFull.has(type));
      inventory.searchedEverywhere = await reader.read(rest, false, () => ({}), couldDependOn(env));
    } else {
      return env;
    }
  }
}

/** A namespace that was made anew during the listing would have had its contents taken for ours. */
async function confirmNamespaces({ api, inventory }: Reader, names: string[]): Promise<void> {
  const now =
    names.length > MOST_SEPARATE_NAMESPACES
      ? await list(api, NAMESPACES)
      : await Promise.all(names.map((name) => get(api, { ...NAMESPACES, name })));
  const changed = now
    .filter((namespace) => namespace !== undefined)
    .find(
      ({ name, uid }) =>
        names.includes(name) && inventory.find('Namespace', undefined, name)?.uid !== uid,
    );
  if (changed)
    throw new Error(`The namespace ${changed.name} was created while it was being read.`);
}
