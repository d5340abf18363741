// Places the config's hooks in a graph that is otherwise complete.
import type { ConfiguredHook } from '../hooks/configured.ts';
import { describe } from '../resource.ts';
import { listOf } from '../text.ts';
import type { Draft } from './draft.ts';
import { controllerHosts, SUPPORT_TYPES } from './finalizer-order.ts';
import { planHook } from './hooks.ts';
import { rank, type Task } from './task.ts';

export function planConfiguredHooks(draft: Draft, hooks: ConfiguredHook[]): void {
  if (hooks.length === 0) return;
  const { env, graph } = draft;
  // Sorting gives each task the phase in which it really runs.
  const others = graph.sorted();
  const recreated = env.recreated.find(({ kind }) => kind === 'Namespace');
  for (const [when, together] of Map.groupBy(hooks, (hook) => hook.when)) {
    const tasks = together.flatMap((hook) => planHook(draft, hook, when) ?? []);
    for (const [index, task] of tasks.entries()) {
      graph.order(tasks[index - 1], task, 'Hooks run in the order of the config.');
      if (recreated)
        task.blocked = `It would act on ${describe(recreated)} too. ${recreated.reason}`;
    }
    if (when === 'drained' && tasks.length > 0) orderDrained(draft, tasks, others);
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
function orderDrained(draft: Draft, hooks: Task[], others: Task[]): void {
  const { graph } = draft;
  const hosts = new Set(draft.env.members.flatMap((object) => controllerHosts(object, draft)));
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
