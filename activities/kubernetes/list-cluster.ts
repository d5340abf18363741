// One look at a cluster: the environment's objects first, then what planning asks about the rest.
import { hasControllerFinalizer } from '../../model/controllers/finalizers.ts';
import { Refused } from '../../model/errors.ts';
import { isCustom } from '../../model/kubernetes/kinds.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { Environment, type Policy } from '../../model/planning/environment.ts';
import {
  isAlwaysReadInFull,
  needsBody,
  needsSearchEverywhere,
  typesWanted,
} from '../../model/planning/listings.ts';
import { namespacesStillOurs, resolveScope, type Scope } from '../../model/planning/scope.ts';
import type { Spec } from '../../model/spec.ts';
import { hasStatus, type KubeApi } from './api.ts';
import { readControllerEvidence } from './controller-evidence.ts';
import { NAMESPACES } from './paths.ts';
import { get, list, TooMany } from './read.ts';
import { Reader } from './reader.ts';

/** Past this many namespaces, one listing of the whole cluster is cheaper than one of each. */
const MOST_SEPARATE_NAMESPACES = 10;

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

export async function listCluster(
  api: KubeApi,
  spec: Spec,
  policy: Policy,
  pinned?: Scope,
): Promise<Environment> {
  const reader = await Reader.open(api);
  const { inventory } = reader;
  const usual = { full: true };
  const selects = spec.selector !== undefined || spec.deleteCluster;
  const clusterScoped = inventory.kinds.filter(({ namespaced }) => !namespaced);
  await reader.read(clusterScoped, selects, (kind) => (isAlwaysReadInFull(kind) ? usual : {}));
  if (!inventory.knowsAll('Namespace'))
    throw new Refused('Unwind is not allowed to list namespaces.');

  const scope = pinned ?? resolveScope(spec, inventory);
  const names = namespacesStillOurs(spec, scope, inventory);
  const most = policy.config.limits?.objectsPerEnvironment ?? Infinity;
  await readContents(reader, names, spec.deleteCluster, most).catch((error: unknown) => {
    if (!(error instanceof TooMany)) throw error;
    throw new Refused(`It has more than ${most} objects (limits.objectsPerEnvironment).`);
  });
  const view = () => new Environment(spec, scope, inventory, policy);
  await readBodies(reader, view().members.filter(needsBody));
  await readSurroundings(reader, view);
  await readControllerEvidence(reader, view());
  if (!spec.deleteCluster) await confirmNamespaces(reader, names);
  inventory.now = api.now;
  return view();
}

async function readContents(
  reader: Reader,
  names: string[],
  wholeCluster: boolean,
  most: number,
): Promise<void> {
  const kinds = reader.inventory.kinds.filter(({ namespaced }) => namespaced);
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

async function readSurroundings(reader: Reader, view: () => Environment): Promise<void> {
  const { inventory } = reader;
  const tried = new Set(inventory.readInFull);
  let searched = false;
  for (;;) {
    const env = view();
    const wanted = new Set(typesWanted(env)).difference(tried);
    const kinds = inventory.kinds.filter(({ type }) => wanted.has(type));
    for (const type of wanted) tried.add(type);
    if (kinds.length > 0) {
      await reader.read(kinds, false, () => ({ full: true }));
    } else if (!searched && needsSearchEverywhere(env)) {
      searched = true;
      const rest = inventory.kinds.filter(
        ({ namespaced, type }) => namespaced && !inventory.readInFull.has(type),
      );
      inventory.searchedEverywhere = await reader.read(rest, false, () => ({}), couldDependOn(env));
    } else {
      return;
    }
  }
}

/** Keeps memory in check: most of a cluster has nothing to do with one environment. */
function couldDependOn(env: Environment): (object: KubeObject) => boolean {
  const intercepted = env.members.some(({ kind }) => kind.endsWith('WebhookConfiguration'));
  return (object) =>
    intercepted ||
    isCustom(object) ||
    hasControllerFinalizer(object) ||
    'helm.toolkit.fluxcd.io/name' in object.labels ||
    env.inventory.ownersOf(object).some((owner) => env.has(owner));
}

/** A namespace that was made anew during the look would have had its contents taken for ours. */
async function confirmNamespaces({ api, inventory }: Reader, names: string[]): Promise<void> {
  if (names.length === 0) return;
  const now = await list(api, NAMESPACES);
  const changed = now.find(
    ({ name, uid }) =>
      names.includes(name) && inventory.find('Namespace', undefined, name)?.uid !== uid,
  );
  if (changed)
    throw new Error(`The namespace ${changed.name} was created while it was being read.`);
}
