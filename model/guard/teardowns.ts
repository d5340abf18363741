// A teardown's order satisfies the guard, except where an object cannot go before its controller does.
import { controllerFinalizers } from '../controllers/finalizers.ts';
import type { ActHistory, Ledger } from '../execution/ledger.ts';
import { SERVER_TYPES } from '../kubernetes/kinds.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { withAnnotation } from '../kubernetes/patch.ts';
import type { Environment } from '../planning/environment.ts';
import type { Edit } from '../planning/task.ts';
import { areCopies } from './candidates.ts';
import { ALLOW_DELETE, allowsDelete, unset } from './exemptions.ts';
import { isGuardRefusal } from './verdict.ts';

/** A single refusal may only mean that the guard's cache is a moment behind. */
const LEAST_REFUSALS = 2;

/**
 * Whether to annotate the object so that the guard lets it go. Nodes and CRDs, for example, keep
 * their finalizers until after the controller's turn. `env` was listed after the last refusal, so
 * it shows whatever the guard knew then.
 */
export function overrulesGuard(
  target: KubeObject,
  history: ActHistory | undefined,
  env: Environment,
): boolean {
  if (!history || history.attempts < LEAST_REFUSALS || !isGuardRefusal(history.last?.message))
    return false;
  if (allowsDelete(target)) return false;
  if (env.spec.deleteCluster) return true;
  // The guard may see objects that these credentials cannot.
  const { unsearched, gaps } = env.inventory;
  if (unsearched.size > 0 || gaps.some(({ cause }) => cause === 'forbidden')) return false;
  // A role or a binding may be what a controller elsewhere needs, and a CRD takes its instances along.
  return (
    ['Namespace', 'ServiceAccount', ...SERVER_TYPES].includes(target.type) &&
    !env.inventory.all.some((object) => !env.has(object) && needsEnvironment(object, env))
  );
}

export const allowDeleteId = ({ uid }: KubeObject) => `allow-delete:${uid}`;

/** Whether the guard refused last, and an annotation that has not had its chance may yet change that. */
export function mayYetPassGuard(
  target: KubeObject,
  history: ActHistory,
  { env, ledger }: { env: Environment; ledger: Ledger },
): boolean {
  if (allowsDelete(target)) return isGuardRefusal(history.last?.message);
  const annotation = ledger.acts.get(allowDeleteId(target))?.last;
  return annotation?.outcome !== 'rejected' && overrulesGuard(target, history, env);
}

/** A neighbour that has its own copy of the controller does not, even while that copy is stopped. */
function needsEnvironment(object: KubeObject, env: Environment): boolean {
  return controllerFinalizers(object).some((finalizer) => {
    const { workloads, permitted = [] } = env.controllers.identify(object, finalizer);
    const outside = permitted.filter(
      (each) => !env.has(each) && !each.deletedAt && !env.inventory.namespaceOf(each)?.deletedAt,
    );
    return workloads.some((own) => env.has(own) && !outside.some((other) => areCopies(own, other)));
  });
}

/** Undone when the teardown ends, so that an object which then stays is guarded again. */
export function allowDelete(target: KubeObject): Edit {
  const before = target.annotations[ALLOW_DELETE];
  return {
    patch: withAnnotation(target, ALLOW_DELETE, 'true'),
    change: `Annotate it ${ALLOW_DELETE}, since the guard refused to let it go in its turn.`,
    undo: {
      type: 'patch',
      patch:
        before === undefined
          ? unset('annotations', ALLOW_DELETE)
          : withAnnotation(target, ALLOW_DELETE, before),
    },
    temporary: true,
  };
}
