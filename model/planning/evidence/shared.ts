// Acts on the evidence that keeping did not settle: it refuses, or asks `delete-shared`.
import { hasControllerFinalizer } from '../../controllers/finalizers.ts';
import type { KubeObject } from '../../kubernetes/object.ts';
import { claimRefOf } from '../../kubernetes/volumes.ts';
import { namespaceRefusal } from '../../policy.ts';
import { protectionOn } from '../../protection.ts';
import { describe, identify } from '../../resource.ts';
import { isContentOf } from '../cascades.ts';
import { criticalAs } from '../critical.ts';
import type { Draft } from '../draft.ts';
import type { Environment } from '../environment.ts';
import { refuse } from '../refusals.ts';
import type { Evidence } from './evidence.ts';
import { evidenceAgainst } from './index.ts';
import { keepSettingOn } from './keep-settings.ts';

/** `toDelete` is everything that the plan deletes itself, by a step or with its namespace. */
export function planShared(draft: Draft, toDelete: KubeObject[]): void {
  const { env } = draft;
  const going = new Set(toDelete);
  const seen = new Set<Evidence>();
  for (const member of toDelete.filter((object) => canStillHarm(object, env))) {
    const dependents = new Set(env.cascades.from(member).map(({ object }) => object));
    for (const evidence of evidenceAgainst(member, env)) {
      const { object, other, harm, reason } = evidence;
      const goesWithIt = dependents.has(other);
      if (
        (going.has(other) && !evidence.outlives) ||
        seen.has(evidence) ||
        (goesWithIt && harm === 'broken')
      )
        continue;
      // A drain leaves members in place, and takes from them only what it was asked to.
      if (env.has(other) && harm === 'broken') continue;
      seen.add(evidence);
      if (!goesWithIt && !env.has(other))
        draft.leave(other, `It is outside the environment, and depends on ${describe(object)}.`);
      const guard = guardOf(evidence, goesWithIt, env);
      if (guard) draft.refusals.push(refuse(other, `${reason} ${guard}`));
      else if (!isContentOf({ source: object, object: other }))
        draft.gate(member, {
          kind: 'delete-shared',
          target: { ...identify(goesWithIt ? other : object), change: reason },
          reason,
        });
    }
  }
}

/** What is already going can be saved only while a finalizer holds it, or Unwind cleans up after it. */
function canStillHarm(object: KubeObject, { inventory }: Environment): boolean {
  const isGoing = object.deletedAt ?? inventory.namespaceOf(object)?.deletedAt;
  return !isGoing || hasControllerFinalizer(object);
}

/** Why nobody may approve this harm, if so. */
function guardOf({ other, harm }: Evidence, goesWithIt: boolean, env: Environment) {
  const { inventory, policy } = env;
  const claim = other.type === 'PersistentVolume' ? claimRefOf(other) : undefined;
  const holders = [
    other,
    inventory.get(claim?.uid ?? ''),
    inventory.namespaceOf(claim ?? other),
  ].filter((holder) => holder !== undefined);
  for (const holder of holders) {
    const protection = protectionOn(holder);
    if (protection) return `${describe(holder)} is marked unwind/${protection}.`;
  }
  if (harm === 'broken') return undefined;
  const setting = goesWithIt && keepSettingOn(other, env);
  if (setting) return `${describe(other)} is marked ${setting}.`;
  const critical = criticalAs(other);
  if (critical) return `${describe(other)} is ${critical}, and is never deleted.`;
  return goesWithIt && other.type === 'Namespace'
    ? namespaceRefusal(other.name, policy.config, policy.cluster)
    : undefined;
}
