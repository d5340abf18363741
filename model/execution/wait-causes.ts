// What an object that only Kubernetes still holds is waiting for, and when waiting cannot help.
import { builtInFinalizer } from '../controllers/built-in-finalizers.ts';
import { reportedErrors } from '../controllers/reported-errors.ts';
import type { Named } from '../describe.ts';
import { formatDuration } from '../duration.ts';
import { rejectionOf } from '../kubernetes/dry-runs.ts';
import type { Inventory } from '../kubernetes/inventory.ts';
import {
  conditionsOf,
  isClusterObject,
  listAt,
  textAt,
  type KubeObject,
} from '../kubernetes/object.ts';
import type { Environment } from '../planning/environment.ts';
import { describe } from '../resource.ts';
import { count, listOf, shorten } from '../text.ts';
import { REJECTION_MS } from './retry-policy.ts';
import type { Situation } from './situation.ts';

/** A pod's deletionTimestamp is the end of its grace period, so its time-out starts there. */
export function isOverdue({ deletedAt = '' }: KubeObject, env: Environment): boolean {
  return env.inventory.now - Date.parse(deletedAt) >= env.finalizerTimeoutMs;
}

/** The objects that must go before Kubernetes lets this one go. */
export function holdersOf(object: KubeObject, env: Environment): KubeObject[] {
  const contents =
    object.type === 'Namespace'
      ? env.members.filter(({ namespace }) => namespace === object.name)
      : [];
  return contents.concat(
    object.finalizers.flatMap(
      (name) => builtInFinalizer(name)?.holders?.find(object, env.inventory) ?? [],
    ),
  );
}

/** The object, and all that it waits for, nearest first. */
function chainOf(object: KubeObject, env: Environment): KubeObject[] {
  const found = new Set([object]);
  for (const each of found)
    for (const holder of each.deletedAt ? holdersOf(each, env) : []) found.add(holder);
  return [...found];
}

/** A namespace's conditions are faults when they are true. */
export function namespaceTroubles(namespace: KubeObject): string[] {
  return conditionsOf(namespace).flatMap(({ status, message }) =>
    status === 'True' && message ? message : [],
  );
}

/** Reads after "Waiting for". */
export function awaitedBy(object: KubeObject, env: Environment): string {
  const { inventory } = env;
  const chain = isOverdue(object, env) ? chainOf(object, env) : [object];
  const rejection = chain.map((each) => rejectionOf(each, inventory)).find(Boolean);
  const [error] = object.type === 'Namespace' ? [] : reportedErrors(object, inventory).current;
  return [
    object.type === 'Namespace'
      ? awaitedByNamespace(object, chain.slice(1), env)
      : awaitedByObject(object, inventory),
    rejection && describeRejection(rejection),
    error && `Its latest error is "${error}"`,
    object.type === 'Namespace' && quoteConditions(object),
  ]
    .filter(Boolean)
    .join('. ');
}

function awaitedByNamespace(namespace: KubeObject, left: KubeObject[], env: Environment): string {
  const { inventory } = env;
  const foreign = listAt<string>(namespace, 'spec.finalizers').filter(
    (name) => name !== 'kubernetes',
  );
  if (foreign.length > 0 && left.length === 0 && isOverdue(namespace, env))
    return `the owner of ${listOf(foreign)} to remove it from spec.finalizers of ${describe(namespace)}`;
  const emptying = `Kubernetes to empty ${describe(namespace)}`;
  const first =
    left.find((object) => rejectionOf(object, inventory)) ??
    left.find(({ deletedAt }) => deletedAt) ??
    left[0];
  if (!first) return emptying;
  const others = left.length > 1 ? `${count(left.length, 'object')}, such as ` : '';
  return `${emptying}. It still holds ${others}${withCause(first, inventory)}`;
}

function quoteConditions(namespace: KubeObject): string {
  const quoted = namespaceTroubles(namespace).map((message) => `"${shorten(message, 400)}"`);
  return quoted.length > 0 ? `Its conditions say ${quoted.join('; ')}` : '';
}

function awaitedByObject(object: KubeObject, inventory: Inventory): string {
  return object.deletedAt ? withCause(object, inventory) : `${describe(object)} to be deleted`;
}

function withCause(object: KubeObject, inventory: Inventory): string {
  if (!object.deletedAt) return describe(object);
  const node = object.type === 'Pod' && textAt(object, 'spec.nodeName');
  const clauses = object.finalizers.map((name) => {
    const builtIn = builtInFinalizer(name);
    const holders = builtIn?.holders?.find(object, inventory);
    if (holders?.length === 0)
      return `whose finalizer ${name} is still there though ${builtIn?.holders?.none}`;
    const named = holders ? ` (${listOf(holders.map(describe))})` : '';
    return `whose finalizer ${name} waits for ${builtIn?.awaits ?? 'its controller'}${named}`;
  });
  if (clauses.length === 0) clauses.push(`which is stopping${node ? ` on the node ${node}` : ''}`);
  return `${describe(object)}, ${clauses.join(', and ')}`;
}

/** A sentence, without its full stop. */
export function describeRejection({
  object,
  finalizer,
  message,
}: {
  object: Named;
  finalizer?: string;
  message: string;
}): string {
  const write = finalizer ? `removing ${finalizer} from` : 'deleting';
  return `A dry run of ${write} ${describe(object)} was rejected: "${shorten(message, 500)}"`;
}

/** The stuck object that such an object is waiting for, if there is one. */
export function stuckDependency(
  object: KubeObject,
  stuck: KubeObject[],
  env: Environment,
): KubeObject | undefined {
  if (stuck.length === 0) return undefined;
  if (object.type === 'Namespace') {
    // A blocker outside, such as a dead webhook, holds every namespace.
    return stuck.find((other) => other.namespace === object.name || isClusterObject(other));
  }
  const awaited = new Set([...env.inventory.descendantsOf(object), ...holdersOf(object, env)]);
  return (
    stuck.find((other) => awaited.has(other)) ?? (isOverdue(object, env) ? stuck[0] : undefined)
  );
}

/** Why waiting longer for such an object would not help, if so. */
export function whyHopeless(object: KubeObject, situation: Situation): string | undefined {
  const { env, ledger, clock, giveUpMs } = situation;
  const waitedMs = env.inventory.now - Date.parse(object.deletedAt ?? '');
  const stalledMs = clock - ledger.lastProgressAt;
  const holders = object.type === 'Namespace' ? listAt<string>(object, 'spec.finalizers') : [];
  if (holders.length > 0 && !holders.includes('kubernetes') && isOverdue(object, env))
    return `Its spec.finalizers still lists ${listOf(holders)}. Unwind never clears that list; its owner must.`;
  const denial = Math.min(waitedMs, stalledMs) > REJECTION_MS && lastingDenial(object, env);
  if (denial) return denial;
  return stalledMs > giveUpMs
    ? `Nothing has moved for ${formatDuration(giveUpMs)}, waiting for ${awaitedBy(object, env)}.`
    : undefined;
}

function lastingDenial(object: KubeObject, env: Environment): string | undefined {
  const { inventory } = env;
  const chain = chainOf(object, env);
  // A denial may be about order, and pass once a pod that is still stopping has gone.
  if (chain.some((each) => each.type === 'Pod' && each.deletedAt && !isOverdue(each, env)))
    return undefined;
  const rejected = chain
    .map((each) => rejectionOf(each, inventory))
    .find(
      (result) =>
        result?.outcome === 'rejected' && (!result.finalizer || builtInFinalizer(result.finalizer)),
    );
  if (rejected)
    return `Kubernetes cannot finish deleting ${withCause(rejected.object, inventory)}. ${describeRejection(rejected)}`;
  const denial =
    object.type === 'Namespace' &&
    chain.length > 1 &&
    namespaceTroubles(object).find((message) => message.includes('denied'));
  return denial ? `Kubernetes is not allowed to empty it: "${shorten(denial, 600)}"` : undefined;
}
