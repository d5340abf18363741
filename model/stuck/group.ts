// A teardown that adopts several namespaces shares only its approvals among them. Each namespace is
// an environment of its own, whose steps wait for no other's.
import { claimRefOf } from '../kubernetes/volumes.ts';
import type { Environment } from '../planning/environment.ts';
import type { Task } from '../planning/task.ts';
import type { Named } from '../resource.ts';
import type { Spec } from '../spec.ts';
import { isGroupName } from './adoption.ts';

/** What is known of one environment, which may be one namespace of a group. */
export type Member = Pick<
  Environment,
  'spec' | 'scope' | 'namespaces' | 'inventory' | 'policy' | 'has'
> & {
  /** Its name, if it is in a group. */
  environment?: string;
};

export function specFor(spec: Spec, environment?: string): Spec {
  return environment ? { ...spec, name: environment, namespaces: [environment] } : spec;
}

export function memberOf(env: Environment, environment?: string): Member {
  if (!environment) return env;
  const { spec, scope, inventory, policy } = env;
  const namespace = inventory.find('Namespace', undefined, environment);
  return {
    environment,
    spec: specFor(spec, environment),
    scope: { ...scope, namespaces: scope.namespaces.filter(({ name }) => name === environment) },
    namespaces: namespace && env.has(namespace) ? [namespace] : [],
    inventory,
    policy,
    has: (object) => env.has(object),
  };
}

/** Any other teardown has one environment. */
export function membersOf(env: Environment): Member[] {
  return isGroupName(env.spec)
    ? env.scope.namespaces.map(({ name }) => memberOf(env, name))
    : [env];
}

/** Undefined stands for every namespace, which is the answer for anything outside a group. */
type Homes = string[] | undefined;

/** The namespace that it is, that it is in, or that claimed it. */
export function homeOf(
  { kind, name, namespace }: Named,
  { inventory }: Environment,
): string | undefined {
  if (namespace) return namespace;
  if (kind === 'Namespace') return name;
  const volume = kind === 'PersistentVolume' && inventory.find(kind, undefined, name);
  return volume ? claimRefOf(volume)?.namespace : undefined;
}

export function homesOfAll(things: Named[], env: Environment): Homes {
  if (!isGroupName(env.spec) || things.length === 0) return undefined;
  const homes = things.flatMap((thing) => homeOf(thing, env) ?? '');
  return homes.every((home) => env.names.has(home)) ? homes : undefined;
}

export function homesOfTask({ work, target }: Task, env: Environment): Homes {
  if (!isGroupName(env.spec)) return undefined;
  if (work.type === 'hook' && work.hook.environment) return [work.hook.environment];
  if (work.type === 'edit' && work.edit.undo?.type === 'webhook-exemption')
    return work.edit.undo.namespaces;
  return homesOfAll(work.type === 'cloud' ? work.finding.owners : [target], env);
}

export function overlap(a: Homes, b: Homes): boolean {
  return !a || !b || a.some((home) => b.includes(home));
}

export type FirstFor = (task: Task) => Task | undefined;

/** Gives, for any task, the first of these that concerns a namespace of that task's. */
export function firstAmong(tasks: Task[], env: Environment): FirstFor {
  if (!isGroupName(env.spec)) return () => tasks[0];
  const EVERY = '*';
  const firstIn = new Map<string, number>();
  for (const [index, task] of tasks.entries()) {
    for (const home of homesOfTask(task, env) ?? [EVERY])
      if (!firstIn.has(home)) firstIn.set(home, index);
  }
  return (task) => {
    const homes = homesOfTask(task, env);
    if (!homes) return tasks[0];
    return tasks[Math.min(...[EVERY, ...homes].map((home) => firstIn.get(home) ?? Infinity))];
  };
}
