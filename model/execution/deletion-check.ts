// What `kubectl delete` would refuse, Unwind does not start. Dry runs find that out.
import { boundPolicies, governs, type BoundPolicy } from '../kubernetes/admission-policies.ts';
import type { DryRunResult } from '../kubernetes/dry-runs.ts';
import { WEBHOOK_TYPES } from '../kubernetes/kinds.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { intercepts, webhooksOf } from '../kubernetes/webhooks.ts';
import type { Refusal } from '../plan.ts';
import type { Environment } from '../planning/environment.ts';
import type { TaskPlan } from '../planning/planner.ts';
import { describe, identify } from '../resource.ts';

/** An object whose denied deletion refuses the teardown. */
export interface DeletionCheck {
  object: KubeObject;
  /** Whether Unwind deletes it, and so needs the permission. */
  deleted: boolean;
  /** When set, only a denial by one of these counts. */
  policies?: BoundPolicy[];
}

/**
 * Objects inside a namespace are not asked about. kubectl would have deleted everything around
 * them, and their denials often pass once their dependants have gone.
 */
export function deletionChecks(env: Environment, { tasks }: TaskPlan): DeletionCheck[] {
  if (!env.removesEverything) return [];
  const deleted = new Set(tasks.flatMap(({ work }) => (work.type === 'delete' ? work.object : [])));
  const inUse = new Set([...deleted].map(({ namespace }) => namespace));
  // A namespace that stays for something kept is still emptied, which its guard is there to prevent.
  const namespaces = env.namespaces
    .filter((object) => deleted.has(object) || inUse.has(object.name))
    .map((object) => ({ object, deleted: deleted.has(object) }));

  const lasting = boundPolicies(env.inventory).filter((bound) => isBlindToOrder(bound, env));
  const clusterScoped = [...deleted]
    .filter(
      ({ namespace, type }) => !namespace && !['Namespace', 'PersistentVolume'].includes(type),
    )
    .map((object) => ({
      object,
      deleted: true,
      policies: lasting.filter((bound) => governs(bound, object, 'DELETE', env.inventory)),
    }))
    .filter(({ policies }) => policies.length > 0);
  return [...namespaces, ...clusterScoped].filter(({ object }) => !object.deletedAt);
}

/** A webhook can count an object's dependants. A policy without parameters sees only the object. */
function isBlindToOrder({ policy, binding, params }: BoundPolicy, env: Environment): boolean {
  const readsProgress = /\b(status|finalizers)\b/.test(JSON.stringify(policy.body?.spec));
  return !params && !readsProgress && !env.has(binding) && !env.has(policy);
}

/** Whether a webhook or a policy has a say in the deletion, so that the answer can change at any time. */
export function isUnderAdmission({ object }: DeletionCheck, { inventory }: Environment): boolean {
  return (
    inventory
      .ofType(...WEBHOOK_TYPES)
      .flatMap(webhooksOf)
      .some((webhook) => intercepts(webhook, object, inventory, 'DELETE')) ||
    boundPolicies(inventory).some((bound) => governs(bound, object, 'DELETE', inventory))
  );
}

/** A dead webhook is no refusal: it has an approval of its own. */
export function refusalFrom(
  { object, deleted, policies }: DeletionCheck,
  { outcome, message }: Pick<DryRunResult, 'outcome' | 'message'>,
): Refusal | undefined {
  const denied =
    outcome === 'rejected' &&
    (policies?.some(({ policy }) => message.includes(`'${policy.name}'`)) ?? true);
  if (!denied && !(outcome === 'forbidden' && deleted)) return undefined;
  const subject = denied ? 'The cluster does not allow' : "Unwind's credentials do not allow";
  return {
    reason: `${subject} ${describe(object)} to be deleted. A dry run was answered: "${message}"`,
    target: identify(object),
  };
}
