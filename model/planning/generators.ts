// A manager that stays, and would put the environment back, refuses it. A generator can be waited for.
import {
  policyAgainstDeletion,
  refreshAnnotation,
  reportedError,
  withInputProviders,
} from '../gitops/generators.ts';
import { APPLICATION_SET, MANAGER_TYPES, RESOURCE_SET } from '../gitops/managers.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { withAnnotation } from '../kubernetes/patch.ts';
import type { Refusal } from '../plan.ts';
import { describe } from '../resource.ts';
import { listOf } from '../text.ts';
import type { Draft } from './draft.ts';
import type { Environment } from './environment.ts';
import { involvedManagers, type Involvement } from './involvement.ts';
import { keptInCascadeOf } from './manager-reach.ts';
import { refuse } from './refusals.ts';
import { deletion, edition, REFRESH, type Task } from './task.ts';

/** A generator that still has the environment, and that gitops.generatorTimeout gives time to drop it. */
export interface AwaitedGenerator {
  object: KubeObject;
  /** For when the time is up, or the environment is back in its source after the teardown has begun. */
  refusal: Refusal;
  refreshes: Task[];
  errors: string[];
}

/** Returns the managers that it is expected to delete by itself. */
export function planSharedManager(involvement: Involvement, draft: Draft): Involvement[] {
  const { env } = draft;
  const { object } = involvement.manager;
  if (!wouldPutBack(involvement, draft)) {
    if (!env.has(object))
      draft.leave(
        object,
        'It also serves others, and does not put the environment back by itself.',
      );
    return [];
  }
  const timeout = env.policy.cluster.gitops?.generatorTimeout;
  const children = descendantsOf(involvement, env);
  const waits = timeout && isGenerator(involvement);
  const obstacle = whyNotWait(involvement, waits ? children : undefined, draft);
  const hint =
    isGenerator(involvement) && !timeout
      ? ' With gitops.generatorTimeout, Unwind waits for it to notice.'
      : '';
  const fix = `Remove the environment from its source first (close the pull request, say).${hint}`;
  const refusal = refuse(
    object,
    `${describe(object)} must stay, and would generate the environment again. ${obstacle ?? fix}`,
  );
  if (!waits || obstacle) {
    draft.refusals.push(refusal);
    return [];
  }

  const asked = withInputProviders(object, env.inventory);
  const refreshes = asked.map((each) => {
    const [key, value] = refreshAnnotation(each, env.inventory.now);
    const reason = `Asked to read its source again. Unwind deletes nothing until ${describe(object)} has dropped the environment, and refuses the teardown after ${timeout}.`;
    const edit = { patch: withAnnotation(each, key, value), change: `Ask for a refresh (${key}).` };
    return draft.graph.add(edition(`${REFRESH}${each.uid}`, each, 'generator', reason, edit));
  });
  for (const { manager } of children) {
    const reason = `It goes when ${describe(object)} drops the environment.`;
    draft.graph.add(deletion(manager.object, 'generator', reason));
    for (const refresh of refreshes)
      draft.graph.order(refresh, draft.taskOf(manager.object), 'Its generator deletes it.');
  }
  const errors = asked.flatMap((each) => reportedError(each) ?? []);
  draft.generators.push({ object, refusal, refreshes, errors });
  return children;
}

function wouldPutBack({ manager: { object, stop }, wantsIt }: Involvement, draft: Draft): boolean {
  if (object.deletedAt) return false;
  return object.type === APPLICATION_SET
    ? draft.env.inventory
        .childrenOf(object)
        .some((child) => draft.settled.has(child) && !child.deletedAt)
    : stop !== undefined && wantsIt;
}

/** An app of apps counts. One manager that deploys several environments' own objects does not. */
function isGenerator({ manager: { object }, dedicated, ours }: Involvement): boolean {
  if (dedicated) return false;
  return object.type === RESOURCE_SET || ours.some(({ type }) => MANAGER_TYPES.includes(type));
}

/** The environment's managers that it deployed, and theirs. */
function descendantsOf(parent: Involvement, env: Environment): Involvement[] {
  const dedicated = involvedManagers(env).filter((each) => each.dedicated);
  const found = new Set([parent]);
  for (const { ours } of found) {
    const children = ours.map((item) => env.inventory.find(item.type, item.namespace, item.name));
    for (const each of dedicated) if (children.includes(each.manager.object)) found.add(each);
  }
  return [...found].slice(1);
}

/** `children` is given if Unwind would otherwise ask it to drop them. */
function whyNotWait(
  { manager }: Involvement,
  children: Involvement[] | undefined,
  draft: Draft,
): string | undefined {
  const policy = policyAgainstDeletion(manager.object);
  if (policy)
    return `With applicationsSync: ${policy} it never deletes an Application. Remove the environment from its source, and then delete the Application yourself.`;
  if (!children) return undefined;
  const lost = [manager, ...children.map((child) => child.manager)].flatMap((each) =>
    keptInCascadeOf(each, draft),
  );
  return lost.length > 0
    ? `Unwind does not ask it to drop the environment, because that would delete ${listOf([...new Set(lost.map(describe))])}, which should be kept.`
    : undefined;
}
