import type { KubeObject } from '../kubernetes/object.ts';
import { hasProtection } from '../protection.ts';
import type { Refusal } from '../plan.ts';
import { isSystemNamespace, namespaceRefusal } from '../policy.ts';
import { describe, identify, type Resource } from '../resource.ts';
import { listOf } from '../text.ts';
import { notAdopted } from './adoption.ts';
import { criticalAs } from './critical.ts';
import type { Environment } from './environment.ts';
import { hostedForOthers } from './evidence/hosted.ts';
import { isRetained } from './evidence/keep-settings.ts';
import type { Kept } from './keeping.ts';

export function refuse(target: Resource, reason: string): Refusal {
  return { reason, target: identify(target) };
}

/** Why the environment must not be torn down, as far as Kubernetes can tell. */
export function findRefusals(env: Environment, kept: Kept, toDelete: KubeObject[]): Refusal[] {
  return [
    ...(env.scope.namespaces.length === 0 ? notAdopted(env) : []),
    ...env.members.flatMap((object) => {
      const reason = objectRefusal(object, env, kept);
      return reason ? [refuse(object, reason)] : [];
    }),
    ...env.inventory.gaps
      .filter(({ cause, inScope }) => cause === 'forbidden' && inScope)
      .map(({ what, message }) => ({
        reason: `${what} cannot be listed, so nobody can tell what would go with the environment: ${message}`,
      })),
    ...(env.spec.deleteCluster ? [] : sharedHosts(env, new Set(toDelete))),
  ];
}

function sharedHosts(env: Environment, toDelete: Set<KubeObject>): Refusal[] {
  // Keeping the host alone would not do: it needs more of its namespace than can be known.
  const isAtRisk = (host: KubeObject) => {
    const home = env.inventory.namespaceOf(host);
    if (home?.deletedAt) return false;
    return env.removesEverything ? !home || !isRetained(home) : toDelete.has(host);
  };
  return hostedForOthers(env)
    .filter(({ host }) => isAtRisk(host))
    .map(({ host, role, users }) =>
      refuse(
        host,
        users
          ? `${describe(host)} is ${role} for ${listOf(users.map(describe))}, outside the environment.`
          : `${describe(host)} is ${role}, whose users outside the environment cannot be listed.`,
      ),
    );
}

function objectRefusal(object: KubeObject, env: Environment, kept: Kept): string | undefined {
  const it = describe(object);
  if (hasProtection('protect', object.labels, object.annotations))
    return `${it} is marked unwind/protect.`;
  if (env.spec.deleteCluster && isRetained(object) && !kept.has(object)) {
    return `${it} is marked unwind/retain, and would go with the cluster.`;
  }
  const critical = criticalAs(object);
  if (critical) return `${it} is ${critical}, and is never deleted.`;
  if (kept.has(object) && env.inventory.namespaceOf(object)?.deletedAt && env.removesEverything) {
    return `${it} should be kept, but its namespace is already being deleted. ${kept.get(object)}`;
  }
  if (object.type !== 'Namespace') return undefined;
  if (env.spec.deleteCluster && isSystemNamespace(object.name)) return undefined;

  const dependent = env.inventory.descendantsOf(object).find((other) => kept.has(other));
  if (dependent && env.removesEverything && !kept.has(object)) {
    return `Deleting ${it} would also delete ${describe(dependent)}, which it owns and which must stay.`;
  }
  return namespaceRefusal(object.name, env.policy.config, env.policy.cluster);
}
