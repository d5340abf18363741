// A teardown's order satisfies the guard, except where an object cannot go before its controller does.
import { controllerFinalizers } from '../controllers/finalizers.ts';
import type { ActHistory } from '../execution/ledger.ts';
import { SERVER_TYPES } from '../kubernetes/kinds.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import type { Environment } from '../planning/environment.ts';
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
  if (env.spec.deleteCluster) return true;
  const isServedFromInside = (object: KubeObject) =>
    controllerFinalizers(object).some((finalizer) =>
      env.controllers.identify(object, finalizer).workloads.some((each) => env.has(each)),
    );
  // A role or a binding may be what a controller elsewhere needs, and a CRD takes its instances along.
  return (
    ['Namespace', 'ServiceAccount', ...SERVER_TYPES].includes(target.type) &&
    !env.inventory.all.some((object) => !env.has(object) && isServedFromInside(object))
  );
}
