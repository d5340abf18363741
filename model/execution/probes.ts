// Which dry runs would show why the environment's objects cannot go.
import { builtInFinalizer } from '../controllers/built-in-finalizers.ts';
import { diagnose } from '../controllers/diagnose.ts';
import { isSafeToSend, type DryRun } from '../kubernetes/dry-runs.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { failClosedWebhooks, intercepts, operationsToRemove } from '../kubernetes/webhooks.ts';
import type { Environment } from '../planning/environment.ts';
import { holdersOf, isOverdue } from './wait-causes.ts';

/** Objects of one kind that are stuck in one way seldom differ in why. */
const MOST_OF_A_KIND = 5;
const MOST_PROBES = 60;

/**
 * Shows whether the webhooks in the way still answer: one object of each kind stands for the rest.
 * A controller's own blocked update would otherwise never be seen.
 */
export function webhookProbes({ inventory, members }: Environment): DryRun[] {
  const samples = new Map<string, DryRun>();
  for (const webhook of failClosedWebhooks(inventory)) {
    for (const object of members) {
      for (const operation of operationsToRemove(object)) {
        const key = `${webhook.name} ${object.type} ${object.namespace} ${operation} ${!object.deletedAt}`;
        if (samples.has(key) || !intercepts(webhook, object, inventory, operation)) continue;
        if (operation === 'UPDATE' || isSafeToSend({ object, operation }, inventory))
          samples.set(key, { object, operation });
      }
    }
  }
  const keyed = [...samples.values()].map((probe): [string, DryRun] => [
    `${probe.object.uid} ${probe.operation}`,
    probe,
  ]);
  return [...new Map(keyed).values()];
}

/** For many namespaces at once. Whether a webhook answers does not depend on who calls it. */
export function oneProbePerWebhook(env: Environment): DryRun[] {
  const { inventory } = env;
  const probes = webhookProbes(env);
  const samples = failClosedWebhooks(inventory).flatMap(
    (webhook) =>
      probes.find(({ object, operation }) => intercepts(webhook, object, inventory, operation)) ??
      [],
  );
  return [...new Set(samples)];
}

/** The writes that some controller should have made by now. An ordinary teardown has none. */
export function overdueWrites(env: Environment): DryRun[] {
  const writes = env.members
    .filter(({ deletedAt }) => deletedAt)
    .flatMap((object) => [...finalizerRemovals(object, env), ...deletes(object, env)])
    .filter((write) => isSafeToSend(write, env.inventory));
  const kinds = Map.groupBy(writes, ({ object, finalizer }) =>
    [object.type, object.namespace, finalizer].join(' '),
  );
  // In rounds, so that the limit leaves out the fifth of one kind before the first of another.
  return Array.from({ length: MOST_OF_A_KIND }, (_, index) =>
    [...kinds.values()].flatMap((all) => all[index] ?? []),
  )
    .flat()
    .slice(0, MOST_PROBES);
}

function finalizerRemovals(object: KubeObject, env: Environment): DryRun[] {
  const overdue = isOverdue(object, env);
  const isDue = (finalizer: string) => {
    const builtIn = builtInFinalizer(finalizer);
    if (builtIn)
      return (
        overdue && (!builtIn.holders || builtIn.holders.find(object, env.inventory)?.length === 0)
      );
    // Forcing is offered at once for a missing controller.
    return overdue || diagnose(env.controllers, object, finalizer).status === 'missing';
  };
  return object.finalizers
    .filter(isDue)
    .map((finalizer) => ({ object, operation: 'UPDATE', finalizer }));
}

function deletes(object: KubeObject, env: Environment): DryRun[] {
  if (!isOverdue(object, env)) return [];
  // The kubelet ends a pod with a second delete.
  if (object.type === 'Pod' && object.finalizers.length === 0)
    return [{ object, operation: 'DELETE' }];
  const cascades = object.finalizers.some((name) => builtInFinalizer(name)?.holders?.cascades);
  const holders = cascades || object.type === 'Namespace' ? holdersOf(object, env) : [];
  // The namespace controller touches nothing else until the pods have gone.
  const pods = holders.filter(({ type }) => type === 'Pod' && object.type === 'Namespace');
  return (pods.length > 0 ? pods : holders)
    .filter((holder) => !holder.deletedAt && env.has(holder))
    .map((holder) => ({ object: holder, operation: 'DELETE' }));
}
