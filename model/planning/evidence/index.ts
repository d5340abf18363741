// The one place that asks, of everything that would go, who else depends on it.
import { usedByNeighbours } from '../../helm/neighbours.ts';
import type { KubeObject } from '../../kubernetes/object.ts';
import { USES } from '../../operators/uses.ts';
import { describe } from '../../resource.ts';
import type { Environment } from '../environment.ts';
import { Links } from '../links.ts';
import { usersOf } from './class-users.ts';
import type { Evidence } from './evidence.ts';
import { namedByOutsiders } from './named-by-outsiders.ts';
import { usedAsParameter } from './policy-parameters.ts';
import { sameResource } from './same-resource.ts';

type Check = (candidates: KubeObject[], env: Environment) => Evidence[];

/** Cluster-scoped objects that others use: classes, definitions, roles, bindings and webhooks. */
const usedAsClass: Check = (candidates, env) =>
  candidates.flatMap((object) =>
    (usersOf(object, env) ?? []).map((other) => ({
      object,
      other,
      harm: 'broken' as const,
      reason: `${describe(other)} uses ${describe(object)}.`,
    })),
  );

const usedThroughOperator: Check = (candidates, env) => {
  const links = new Links(USES, env.inventory);
  return candidates.flatMap((object) =>
    links.from(object).map(({ object: other, entry }) => ({
      object,
      other,
      harm: 'broken' as const,
      reason: `${describe(other)} uses ${describe(object)}, through ${entry.controller}.`,
    })),
  );
};

const takesOthersAlong: Check = (_, env) =>
  env.cascades.all
    .filter(({ own }) => !own)
    .map(({ object, source, reason }) => ({
      object: source,
      other: object,
      harm: 'deleted' as const,
      reason,
    }));

const CHECKS = [
  takesOthersAlong,
  sameResource,
  usedAsClass,
  usedAsParameter,
  usedThroughOperator,
  namedByOutsiders,
  usedByNeighbours,
];
/** When the whole cluster goes, nothing is outside, but a kept disk is still kept. */
const WHOLE_CLUSTER_CHECKS = [sameResource];

const known = new WeakMap<Environment, Map<KubeObject, Evidence[]>>();

/** The evidence against deleting a member, and against all that its deletion sets off. */
export function evidenceAgainst(member: KubeObject, env: Environment): Evidence[] {
  const byObject = known.get(env) ?? Map.groupBy(gather(env), ({ object }) => object);
  known.set(env, byObject);
  if (byObject.size === 0) return [];
  const reach = [member, ...env.cascades.from(member).map(({ object }) => object)];
  return reach.flatMap((object) => byObject.get(object) ?? []);
}

function gather(env: Environment): Evidence[] {
  const dependents = env.cascades.all;
  const candidates = [...new Set([...env.members, ...dependents.map(({ object }) => object)])];
  const own = new Set(dependents.filter((each) => each.own).map(({ object }) => object));
  return (env.spec.deleteCluster ? WHOLE_CLUSTER_CHECKS : CHECKS)
    .flatMap((check) => check(candidates, env))
    .filter(({ other }) => !own.has(other));
}
