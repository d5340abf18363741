// Two objects can stand for one disk, bucket or topic. Deleting either deletes it for both.
import { controllerFinalizers } from '../../controllers/finalizers.ts';
import { isCustom, WORKLOAD_TYPES } from '../../kubernetes/kinds.ts';
import type { KubeObject } from '../../kubernetes/object.ts';
import { referencesAmong } from '../../kubernetes/references.ts';
import { claimRefOf } from '../../kubernetes/volumes.ts';
import { CONVENTIONAL, type ExternalResource } from '../../operators/external-resources.ts';
import { valuesAt } from '../../operators/field-paths.ts';
import { describe } from '../../resource.ts';
import type { Environment } from '../environment.ts';
import {
  canonicalId,
  externalIdsOf,
  externalResourceOf,
  globalIdsOf,
  orphansExternalResource,
} from '../external-ids.ts';
import type { Evidence } from './evidence.ts';

/** The fields that name what a resource lives in, as opposed to what it merely uses. */
const PARENT_FIELD =
  /(instance|cluster|server|host|owner|connection|database|keyRing|dataset|api)(Ref|Reference|Name)?(\.from)?(\.name)?$/i;

const MOST_PARENTS = 5;

/** `candidates` is everything that could be deleted. */
export function sameResource(candidates: KubeObject[], env: Environment): Evidence[] {
  const { inventory } = env;
  const deleting = candidates.flatMap((object) => {
    const entry = externalResourceOf(object);
    return entry && !orphansExternalResource(object, inventory) ? [{ object, entry }] : [];
  });
  if (deleting.length === 0) return [];

  const holders = Map.groupBy(
    inventory.all.flatMap((other) => keysOf(other).map((key) => ({ ...key, other }))),
    ({ key }) => key,
  );
  const differs = comparer(env);

  return deleting.flatMap(({ object, entry }) => {
    const twins = new Map<KubeObject, { id: string; inside?: boolean }>();
    for (const { key, id, global } of keysOf(object, false)) {
      for (const { other, inside } of holders.get(key) ?? []) {
        if (other === object || twins.has(other) || (!inside && isRelated(object, other, env)))
          continue;
        if (global ? inside || isLike(object, other) : !differs(object, other, entry))
          twins.set(other, { id, inside });
      }
    }
    const way = entry.toKeep ? ` To delete only the object, ${entry.toKeep} first.` : '';
    return [...twins].map(([other, { id, inside }]) => ({
      outlives: inside && orphansExternalResource(other, inventory),
      object,
      other,
      harm: 'deleted' as const,
      reason: `Deleting ${withClaim(object)} deletes the ${entry.noun} ${id}, which ${withClaim(other)} also depends on.${way}`,
    }));
  });
}

interface Key {
  key: string;
  id: string;
  global?: boolean;
  /** It is the id of an Azure resource that holds the object's own, and takes that along. */
  inside?: boolean;
}

function keysOf(object: KubeObject, withParents = true): Key[] {
  const entry = externalResourceOf(object);
  if (!entry) return [];
  // Crossplane serves each kind twice, with `.m.` in the group of the namespaced one.
  const family = entry.family ?? object.type.replace('.m.', '.');
  const globalIds = globalIdsOf(object);
  return [
    ...globalIds.map((id) => ({ key: id, id, global: true })),
    ...externalIdsOf(object).map((id) => ({ key: `${family} ${id}`, id })),
    ...(withParents ? globalIds.flatMap(azureParentsOf) : []).map((id) => ({
      key: id,
      id,
      inside: true,
    })),
  ];
}

function azureParentsOf(id: string): string[] {
  const parts = id.startsWith('/subscriptions/') ? id.split('/') : [];
  return parts.map((_, length) => parts.slice(0, length).join('/')).slice(5);
}

/** An attachment or a policy often has the id of the thing that it is attached to. */
function isLike(a: KubeObject, b: KubeObject): boolean {
  return (
    [a.type, b.type].includes('PersistentVolume') ||
    a.kind.endsWith(b.kind) ||
    b.kind.endsWith(a.kind)
  );
}

/** An owner often repeats the id that its child holds. */
function isRelated(object: KubeObject, other: KubeObject, { inventory }: Environment): boolean {
  return (
    inventory.ancestorsOf(object).includes(other) || inventory.ancestorsOf(other).includes(object)
  );
}

function isElsewhere(a: KubeObject, b: KubeObject, entry: ExternalResource, env: Environment) {
  const valueOf = (object: KubeObject, path: string) =>
    valuesAt(object, path, env.inventory.namespaceOf(object)).map(canonicalId);
  return entry.scope?.some((path) => {
    const [ours, theirs] = [valueOf(a, path), valueOf(b, path)];
    return ours.length > 0 && theirs.length > 0 && !ours.some((value) => theirs.includes(value));
  });
}

/** Returns a function that says whether two objects with one id are shown to mean different things. */
function comparer(env: Environment) {
  const servers = new Map<KubeObject, KubeObject | undefined>();
  const serverOf = (object: KubeObject, entry: ExternalResource) => {
    if (!servers.has(object)) servers.set(object, localServerOf(object, entry, env));
    return servers.get(object);
  };
  return function differs(
    a: KubeObject,
    b: KubeObject,
    entry: ExternalResource,
    depth = 0,
  ): boolean {
    if (isElsewhere(a, b, entry, env)) return true;
    if (!entry.mayBeLocal || a.namespace === b.namespace || depth > MOST_PARENTS) return false;
    const [ours, theirs] = [serverOf(a, entry), serverOf(b, entry)];
    if (!ours || !theirs) return false;
    // The two servers may stand for one cloud resource themselves.
    const parent = externalResourceOf(ours);
    const sameId = externalIdsOf(ours).some((id) => externalIdsOf(theirs).includes(id));
    return !parent || !sameId || differs(ours, theirs, parent, depth + 1);
  };
}

/** Every preview may have a database `app` or a topic `orders`, each on a server of its own. */
function localServerOf(
  object: KubeObject,
  entry: ExternalResource,
  env: Environment,
): KubeObject | undefined {
  const { inventory, controllers } = env;
  const { namespace } = object;
  if (!namespace) return undefined;
  const servers = inventory
    .inNamespace(namespace)
    .filter((other) => other.type !== object.type && (isCustom(other) || other.type === 'Service'))
    // Credentials are no server: two sets of them can reach one account.
    .filter(({ kind }) => !/(Config|Store|Credentials?|Identity)$/.test(kind));
  const names = (entry.scope ?? []).flatMap((path) => valuesAt(object, path));
  const isUnknown = entry === CONVENTIONAL;
  const named =
    servers.find(({ name }) => names.includes(name) && name !== namespace) ??
    referencesAmong(servers)(object).find(
      ({ path, certain, target }) =>
        PARENT_FIELD.test(path) || (isUnknown && certain && target.group === object.group),
    )?.target;
  if (named || !isUnknown) return named;
  return [
    ...inventory.childrenOf(object).filter(({ type }) => WORKLOAD_TYPES.includes(type)),
    ...controllerFinalizers(object).flatMap(
      (finalizer) => controllers.identify(object, finalizer).workloads,
    ),
  ].find((workload) => workload.namespace === namespace);
}

/** A volume's own name says little. */
function withClaim(object: KubeObject): string {
  const claim = object.type === 'PersistentVolume' ? claimRefOf(object) : undefined;
  return `${describe(object)}${claim ? ` (of the claim ${claim.namespace}/${claim.name})` : ''}`;
}
