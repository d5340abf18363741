// A policy that denies without its parameter would keep what it governs from ever going.
import {
  boundPolicies,
  deniesWithoutParameter,
  governs,
  isParameterOf,
  type BoundPolicy,
} from '../kubernetes/admission-policies.ts';
import { CRD } from '../kubernetes/kinds.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { claimRefOf, claimsOf } from '../kubernetes/volumes.ts';
import { operationsToRemove } from '../kubernetes/webhooks.ts';
import { describe } from '../resource.ts';
import type { Draft } from './draft.ts';
import type { Environment } from './environment.ts';
import { controllerHosts } from './finalizer-order.ts';
import { isFixture } from './removal.ts';
import { rank, type Task } from './task.ts';

export interface ParameterUse {
  binding: KubeObject;
  /** The namespaces outside the environment whose requests it would deny without the parameter. */
  deniedNamespaces: string[];
  /** Whether the binding stays, and would deny requests outside, cluster-scoped ones included. */
  breaksOutside: boolean;
}

/** The bindings that take this object as a parameter, and what its deletion would do to others. */
export function usesAsParameter(parameter: KubeObject, env: Environment): ParameterUse[] {
  const { inventory } = env;
  return boundPolicies(inventory)
    .filter((bound) => isParameterOf(parameter, bound))
    .map((bound) => {
      const replaced = inventory
        .ofType(parameter.type)
        .some((other) => !env.has(other) && isParameterOf(other, bound));
      const local = !!parameter.namespace && !bound.params?.namespace;
      const harmless = local || replaced || env.has(bound.binding) || env.has(bound.policy);
      const denied = deniesWithoutParameter(bound) && !harmless ? governedOutside(bound, env) : [];
      return {
        binding: bound.binding,
        deniedNamespaces: [...new Set(denied.filter((name) => name !== undefined))],
        breaksOutside: denied.length > 0,
      };
    });
}

/** The namespace of each kind of request from outside that it governs; undefined at cluster scope. */
function governedOutside(bound: BoundPolicy, env: Environment): (string | undefined)[] {
  const { inventory } = env;
  const outside = inventory.ofType('Namespace').filter((namespace) => !env.has(namespace));
  const isGoverned = (policy: BoundPolicy, object: KubeObject) =>
    ['CREATE', 'UPDATE', 'DELETE'].some((verb) => governs(policy, object, verb, inventory));
  // Others' objects were not all listed, so one of any kind is taken to exist, with any labels.
  const anyLabels = {
    ...bound,
    matches: bound.matches.map((match) => ({ ...match, objectSelector: undefined })),
  };
  const names = bound.matches.flatMap(({ resourceRules = [] }) =>
    resourceRules.flatMap(({ resourceNames = [] }) => resourceNames),
  );
  const governsAny = (namespace?: string) =>
    inventory.kinds
      .filter(({ namespaced, type }) => namespaced === !!namespace && type !== 'Namespace')
      .some((kind) =>
        ['', ...names].some((name) =>
          isGoverned(anyLabels, { ...bound.binding, ...kind, namespace, name }),
        ),
      );
  return [
    ...outside
      .filter((namespace) => isGoverned(bound, namespace) || governsAny(namespace.name))
      .map(({ name }) => name),
    ...(governsAny() ? [undefined] : []),
  ];
}

/** Runs once namespaces have their steps. */
export function outlastGovernedObjects(draft: Draft): void {
  const { env, graph } = draft;
  for (const bound of boundPolicies(env.inventory).filter(deniesWithoutParameter)) {
    const parameters = env.inventory
      .ofType(bound.params?.type ?? '')
      .filter((object) => isParameterOf(object, bound) && draft.mayGo(object));
    for (const parameter of parameters) {
      const removers = stepsThatRemove(parameter, draft);
      if (removers.length === 0) continue;
      const reason = `Deleted early, because ${describe(bound.binding)} would deny its removal once the parameter ${describe(parameter)} is gone.`;
      // A parameter that goes after the namespaces already outlasts what they hold.
      const late = removers.every(({ phase }) => rank(phase) > rank('namespaces'));
      const governed = governedBy(bound, parameter, draft).flatMap(
        (object) => (late ? draft.taskOf(object) : stepFor(object, reason, draft)) ?? [],
      );
      const binding = draft.taskOf(bound.binding);
      // Left until after its parameter, the environment's own binding would deny others meanwhile.
      if (binding) notAfter('unhook', binding);
      for (const host of controllerHosts(parameter, draft)) {
        const why = `It runs the controller of ${describe(parameter)}.`;
        graph.order(draft.taskOf(parameter), draft.taskOf(host), why);
      }
      for (const task of governed) {
        const why = `${describe(bound.binding)} needs ${describe(parameter)} until ${describe(task.target)} is gone.`;
        for (const remover of removers) graph.order(task, remover, why);
      }
    }
  }
}

/** Its own step, and those of its owners and its namespace, unless one of them has begun. */
function stepsThatRemove(parameter: KubeObject, draft: Draft): Task[] {
  const { inventory } = draft.env;
  const namespace = inventory.find('Namespace', undefined, parameter.namespace ?? '') ?? [];
  const objects = [parameter, ...inventory.ancestorsOf(parameter)].concat(namespace);
  if (objects.some(({ deletedAt }) => deletedAt)) return [];
  return objects.flatMap((object) => draft.taskOf(object) ?? []);
}

function governedBy(bound: BoundPolicy, parameter: KubeObject, draft: Draft): KubeObject[] {
  const { inventory } = draft.env;
  const only = bound.params?.namespace ? undefined : parameter.namespace;
  // A terminating pod still needs the kubelet's last delete.
  const needs = (object: KubeObject) =>
    object.type === 'Pod' ? ['DELETE', ...operationsToRemove(object)] : operationsToRemove(object);
  return draft.candidates.filter(
    (object) =>
      (!only || object.namespace === only) &&
      object.type !== CRD &&
      !isParameterOf(object, bound) &&
      ![object, ...inventory.ancestorsOf(object)].some((each) => isFixture(each, draft)) &&
      needs(object).some((operation) => governs(bound, object, operation, inventory)),
  );
}

/**
 * Gives the object a step ahead of the namespaces, behind whatever would recreate it or hold it.
 * That is after every controller's cleanup, which these objects may serve.
 */
function stepFor(object: KubeObject, reason: string, draft: Draft): Task | undefined {
  const { env, graph } = draft;
  if (!env.removesEverything || !draft.mayGo(object)) return draft.taskOf(object);
  const existing = draft.taskOf(object);
  const task = existing ?? draft.remove(object, 'namespaces', reason);
  notAfter('namespaces', task);
  if (!existing) {
    const namespace = env.inventory.find('Namespace', undefined, object.namespace ?? '');
    const contents = (namespace && draft.taskOf(namespace)?.contents) ?? [];
    if (contents.includes(object)) contents.splice(contents.indexOf(object), 1);
  }
  for (const [other, why] of holdersOf(object, !existing, draft))
    graph.order(stepFor(other, why, draft), task, why);
  return task;
}

function holdersOf(object: KubeObject, isNew: boolean, draft: Draft): [KubeObject, string][] {
  const { inventory } = draft.env;
  const owner = isNew
    ? inventory.ancestorsOf(object).findLast((each) => each.namespace && draft.mayGo(each))
    : undefined;
  const claim = object.type === 'PersistentVolume' && inventory.get(claimRefOf(object)?.uid ?? '');
  const pods = (object.type === 'PersistentVolumeClaim' ? inventory.ofType('Pod') : []).filter(
    (pod) => claimsOf(pod).includes(`${object.namespace}/${object.name}`),
  );
  const holding = [...pods, ...(claim ? [claim] : [])].map((other): [KubeObject, string] => [
    other,
    `Deleted first, because ${describe(object)} cannot go while ${describe(other)} uses it.`,
  ]);
  if (!owner) return holding;
  const why = `Deleted first, because ${describe(owner)} would create ${describe(object)} again.`;
  return [[owner, why], ...holding];
}

function notAfter(phase: Task['phase'], task: Task): void {
  if (rank(task.phase) > rank(phase)) task.phase = phase;
}
