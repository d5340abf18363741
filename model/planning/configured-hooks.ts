// Places the config's hooks in a graph that is otherwise complete.
import type { ConfiguredHook } from '../hooks/configured.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { describe } from '../resource.ts';
import { homesOfTask, overlap } from '../stuck/group.ts';
import { listOf } from '../text.ts';
import type { Draft } from './draft.ts';
import { controllerHosts, SUPPORT_TYPES } from './finalizer-order.ts';
import { planHook } from './hooks.ts';
import { rank, type Task } from './task.ts';

export function planConfiguredHooks(draft: Draft, hooks: ConfiguredHook[]): void {
  if (hooks.length === 0) return;
  const { env, graph } = draft;
  // Sorting gives each task the phase in which it really runs.
  const others = graph.sorted().map((task) => ({ task, homes: homesOfTask(task, env) }));
  const replacements = env.recreated.filter(({ kind }) => kind === 'Namespace');
  const hosts = new Set(env.members.flatMap((object) => controllerHosts(object, draft)));
  for (const [environment, own] of Map.groupBy(hooks, (hook) => hook.environment)) {
    const mine = environment ? [environment] : undefined;
    const recreated = replacements.find(({ name }) => overlap(mine, [name]));
    const related = others.filter(({ homes }) => overlap(mine, homes)).map(({ task }) => task);
    for (const [when, together] of Map.groupBy(own, (hook) => hook.when)) {
      const tasks = together.flatMap((hook) => planHook(draft, hook, when) ?? []);
      for (const [index, task] of tasks.entries()) {
        graph.order(tasks[index - 1], task, 'Hooks run in the order of the config.');
        if (recreated)
          task.blocked = `It would act on ${describe(recreated)} too. ${recreated.reason}`;
      }
      if (when === 'drained' && tasks.length > 0) orderDrained(draft, tasks, related, hosts);
    }
  }
  noteGenerators(draft, hooks);
}

/** The hooks cannot go first: until the generator has dropped the environment, it may still be wanted. */
function noteGenerators({ generators, caveats }: Draft, hooks: ConfiguredHook[]): void {
  const late = hooks.filter(({ when }) => when !== 'after').map(({ target }) => describe(target));
  if (late.length === 0) return;
  for (const { object } of generators)
    caveats.push(
      `Whether ${listOf(late)} can do without what ${describe(object)} deployed: it deletes that before any hook runs.`,
    );
}

/**
 * The phase `release` holds both what needs a controller, such as a database's custom resource, and
 * what must still stand. Where the first can only go after the second, it waits for the hooks too.
 */
function orderDrained(
  { graph }: Draft,
  hooks: Task[],
  others: Task[],
  hosts: Set<KubeObject>,
): void {
  const mustStand = ({ work }: Task) =>
    work.type === 'delete' &&
    !work.object.deletedAt &&
    (SUPPORT_TYPES.includes(work.object.type) || hosts.has(work.object));
  const late = others.filter(({ phase }) => phase === 'release');
  for (const task of late.filter(mustStand))
    graph.order(hooks.at(-1), task, 'The hook may still need it.');

  // Phases do not hold for cloud resources, and a load balancer would keep a stack's network.
  const inCloud = others.filter(
    ({ work, phase }) => work.type === 'cloud' && rank(phase) < rank('release'),
  );
  for (const task of [...inCloud, ...late.filter((each) => !mustStand(each))])
    graph.order(task, hooks[0], 'What needs a controller goes first.');
}
