// Who, outside the environment, names one of its namespaced objects or external resources.
import { APPLICATION, APPLICATION_SET } from '../../gitops/managers.ts';
import { ADMISSION_POLICY_TYPES } from '../../kubernetes/admission-policies.ts';
import { API_SERVICE, CRD, RBAC_TYPES, WEBHOOK_TYPES } from '../../kubernetes/kinds.ts';
import { mentionsBy, type Mention } from '../../kubernetes/mentions.ts';
import { conditionsOf, listAt, textAt, type KubeObject } from '../../kubernetes/object.ts';
import { kindFit } from '../../kubernetes/references.ts';
import { isOfType } from '../../operators/field-paths.ts';
import { OBSERVER_TYPES, RECORD_TYPES } from '../../operators/observers.ts';
import { describe } from '../../resource.ts';
import type { Environment } from '../environment.ts';
import { canonicalId, externalIdsOf, globalIdsOf, isGlobalId } from '../external-ids.ts';
import { involvedManagers } from '../involvement.ts';
import { typesThatUse, usersOf } from './class-users.ts';
import type { Evidence } from './evidence.ts';

/** Other rules deal with these, or what they name may be in another cluster. */
const NO_USERS = [
  ...ADMISSION_POLICY_TYPES,
  ...RBAC_TYPES,
  ...WEBHOOK_TYPES,
  API_SERVICE,
  APPLICATION,
  APPLICATION_SET,
];
/** Fields that say whom an object is for, or where it writes, and not what it needs. */
const NO_USE =
  /(claim|volume(Group)?Snapshot)Ref$|writeConnectionSecret|owner|parent[-.]|primary-resource|created-(by|for)/i;
/** The kinds that references mean when they leave it out. */
const DEFAULT_KINDS: [RegExp, string][] = [
  [/parentRefs?$/, 'Gateway'],
  [/backendRefs?$/, 'Service'],
  [/certificateRefs?$/i, 'Secret'],
];
const USUAL_TARGETS = ['Secret', 'Service', 'ConfigMap'];

/** Outside objects that are in service, as opposed to going, finished or mere records. */
export function activeOutsiders(env: Environment): KubeObject[] {
  const { inventory } = env;
  const records = new Set(
    inventory.kinds.filter((kind) => isOfType(kind, RECORD_TYPES)).map(({ type }) => type),
  );
  return inventory.all.filter(
    (object) =>
      !env.has(object) &&
      !records.has(object.type) &&
      !object.deletedAt &&
      !inventory.namespaceOf(object)?.deletedAt &&
      !textAt(object, 'status.completionTime') &&
      !textAt(object, 'status.finishedAt'),
  );
}

/** `candidates` is everything that could be deleted. */
export function namedByOutsiders(candidates: KubeObject[], env: Environment): Evidence[] {
  const managers = new Set(involvedManagers(env).map(({ manager }) => manager.object));
  // Whatever names a pod keeps a record of it. Users name its Service.
  const byName = Map.groupBy(
    candidates.filter(({ type }) => type !== 'Pod'),
    ({ namespace, name }) => `${namespace}/${name}`,
  );
  // A snapshot names the disk that it was taken from, and outlives it.
  const byId = new Map(
    candidates
      .filter(({ type }) => type !== 'PersistentVolume')
      .flatMap((object) => globalIdsOf(object).map((id) => [id, object] as const)),
  );

  const byExternalName = Map.groupBy(
    candidates.flatMap((object) => externalIdsOf(object).map((id) => ({ id, object }))),
    ({ id }) => id,
  );

  return activeOutsiders(env).flatMap((other) => {
    if (NO_USERS.includes(other.type) || managers.has(other)) return [];
    const { objects, texts } = mentionsBy(other);
    const named = objects
      .filter(({ path }) => !NO_USE.test(path))
      .flatMap((mention) =>
        targetsOf(mention, byName.get(`${mention.namespace}/${mention.name}`) ?? [], other).map(
          (object) => ({ object, path: mention.path }),
        ),
      );
    const byExternalId = (byId.size > 0 ? texts : []).flatMap(({ text, path }) => {
      const ids = text.split(',').map((id) => id.trim());
      return ids.filter(isGlobalId).flatMap((id) => {
        const object = byId.get(canonicalId(id));
        return object ? [{ object, path }] : [];
      });
    });
    // Config Connector's references can name the cloud resource in place of its object.
    const byReference = (byExternalName.size > 0 ? texts : [])
      .filter(({ path }) => path.endsWith('Ref.external'))
      .flatMap(({ text, path }) =>
        (byExternalName.get(text) ?? [])
          .filter(({ object }) => kindFit(path.replace(/\.external$/, ''), object.kind) > 0)
          .map(({ object }) => ({ object, path })),
      );
    // An object that holds the same id is a second manager, which another check reports.
    const held = byExternalId.length > 0 ? globalIdsOf(other).map((id) => byId.get(id)) : [];
    const used = [
      ...named,
      ...byReference,
      ...byExternalId.filter(({ object }) => !held.includes(object)),
    ].filter(({ object }) => !object.owners.some(({ uid }) => uid === other.uid));
    if (used.length === 0 || !needsWhatItNames(other, env)) return [];
    return [...Map.groupBy(used, ({ object }) => object)].map(([object, [first]]) => ({
      object,
      other,
      harm: 'broken' as const,
      reason: `${describe(other)} uses ${describe(object)} (${first?.path}).`,
    }));
  });
}

function needsWhatItNames(other: KubeObject, env: Environment): boolean {
  if (isOfType(other, OBSERVER_TYPES)) return false;
  if (other.type !== CRD && (other.namespace || !env.isHomeOf(other))) return true;
  // A definition, or a class that came with the environment, matters only to its own users.
  if (typesThatUse(other, env).length === 0 && other.type !== CRD) return false;
  return usersOf(other, env)?.some((user) => !env.has(user)) ?? true;
}

function targetsOf(mention: Mention, named: KubeObject[], user: KubeObject): KubeObject[] {
  const { path, vague } = mention;
  if (named.length === 0 || wasTurnedAway(user, mention)) return [];
  const kind = mention.kind ?? DEFAULT_KINDS.find(([field]) => field.test(path))?.[1];
  if (kind) return named.filter((object) => object.kind === kind);

  const fits = named.map((object) => kindFit(path, object.kind));
  const best = Math.max(...fits);
  if (best > 0) return named.filter((_, index) => fits[index] === best);
  if (vague && !/\.--|refs?$|from$|reflects$/i.test(path)) return [];
  const likely = [
    named.filter(({ group }) => group !== '' && group === user.group),
    named.filter(({ type }) => USUAL_TARGETS.includes(type)),
  ];
  return likely.find((objects) => objects.length > 0) ?? named;
}

/** Anyone can point a route at a Gateway. One that every listener has refused is not attached. */
function wasTurnedAway(route: KubeObject, { namespace, name, path }: Mention): boolean {
  if (!path.endsWith('parentRefs')) return false;
  const answers = listAt<{ parentRef?: { namespace?: string; name?: string } }>(
    route,
    'status.parents',
  )
    .filter(({ parentRef }) => parentRef?.namespace === namespace && parentRef.name === name)
    .map((status) => conditionsOf({ ...route, body: { status } }));
  return (
    answers.length > 0 &&
    answers.every((conditions) =>
      conditions.some(
        ({ type, status, reason }) =>
          type === 'Accepted' && status === 'False' && reason === 'NotAllowedByListeners',
      ),
    )
  );
}
