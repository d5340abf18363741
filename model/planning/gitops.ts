// Stops, and later removes, the Argo CD and Flux objects that would put the environment back.
import {
  APPLICATION,
  APPLICATION_SET,
  fluxSuspension,
  generatesFromList,
  HELM_RELEASE,
  isArgoCascadeFinalizer,
  MANAGER_TYPES,
  readManager,
  type Deployed,
  type Manager,
} from '../gitops/managers.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { withoutFinalizers } from '../kubernetes/patch.ts';
import { isMarked } from '../marks.ts';
import { describe } from '../resource.ts';
import { listOf } from '../text.ts';
import type { Draft } from './draft.ts';
import type { Environment } from './environment.ts';
import { argoDeleteOption, isRetained, keptByHelm } from './keeping.ts';
import { refuse } from './refusals.ts';
import { deletion, edition, type Need, type Task } from './task.ts';

export interface Involvement {
  manager: Manager;
  /** It serves this environment and no other. */
  dedicated: boolean;
}

/** The managers that deploy into the environment or live in it, then theirs, and so on upward. */
export function involvedManagers(env: Environment): Involvement[] {
  const { inventory } = env;
  const managers = inventory
    .ofType(...MANAGER_TYPES)
    .map((object) => readManager(object, inventory, env.policy.server));
  const found = new Map<KubeObject, Involvement>();
  const isOurs = (deployed: Deployed) => {
    const object = inventory.find(deployed.type, deployed.namespace, deployed.name);
    const namespace = deployed.type === 'Namespace' ? deployed.name : deployed.namespace;
    return (
      env.names.has(namespace ?? '') ||
      (!!object && (env.has(object) || !!found.get(object)?.dedicated))
    );
  };
  for (let changed = true; changed;) {
    changed = false;
    for (const manager of managers) {
      const { object, remote, targetNamespace, deployed } = manager;
      const aimed = !remote && env.names.has(targetNamespace ?? '');
      if (!env.has(object) && !aimed && (remote || !deployed.some(isOurs))) continue;
      // Cluster-scoped extras are usual for one application; a second namespace is someone else's.
      const servesOthers = deployed.some(
        (item) => (item.namespace ?? item.type === 'Namespace') && !isOurs(item),
      );
      const dedicated =
        env.has(object) ||
        (!servesOthers && (object.type !== APPLICATION_SET || generatesFromList(object)));
      changed ||= found.get(object)?.dedicated !== dedicated;
      found.set(object, { manager, dedicated });
    }
  }
  return [...found.values()];
}

export function planGitOps(draft: Draft): void {
  const { env, graph } = draft;
  const involved = involvedManagers(env);
  const stops = new Map<KubeObject, Task>();
  for (const { manager, dedicated } of involved) {
    const { object } = manager;
    draft.settled.add(object);
    const stays = !dedicated || draft.kept.has(object) || isRetained(object);
    if (isMarked('protect', object.labels, object.annotations) && dedicated && !env.has(object)) {
      draft.refusals.push(
        refuse(
          object,
          `${describe(object)} manages the environment, and is marked unwind/protect.`,
        ),
      );
    } else if (stays) {
      planSharedParent(manager, involved, draft);
    } else {
      const stop = planDedicated(manager, draft);
      if (stop) stops.set(object, stop);
    }
  }
  for (const { manager } of involved) {
    for (const { type, namespace, name } of manager.deployed) {
      const child = env.inventory.find(type, namespace, name);
      if (!child || !draft.settled.has(child)) continue;
      const parent = describe(manager.object);
      graph.order(stops.get(manager.object), stops.get(child), `${parent} would start it again.`);
      if (manager.object.type === APPLICATION_SET) continue;
      graph.order(
        draft.taskOf(child),
        draft.taskOf(manager.object),
        `${parent} would take it along.`,
      );
    }
  }
}

function planSharedParent({ object, stop }: Manager, involved: Involvement[], draft: Draft): void {
  const { env } = draft;
  const generates =
    object.type === APPLICATION_SET
      ? involved.some(
          ({ manager: { object: child } }) =>
            !child.deletedAt && env.inventory.ownersOf(child).includes(object),
        )
      : stop !== undefined;
  if (generates && !object.deletedAt) {
    const fix = 'Remove the environment from its source first (close the pull request, say).';
    draft.refusals.push(
      refuse(
        object,
        `${describe(object)} must stay, and would generate the environment again. ${fix}`,
      ),
    );
  } else if (!env.has(object)) {
    draft.leave(object, 'It also serves others, and does not put the environment back by itself.');
  }
}

/** Returns the task that stops it, if it needs one. */
function planDedicated(manager: Manager, draft: Draft): Task | undefined {
  const { env, graph } = draft;
  const { object, stop } = manager;
  const inside = env.has(object);
  const removes = env.removesEverything || (inside && !env.spec.deleteCluster);
  const spared = removes ? sparedBy(manager, draft) : [];
  const needs: Need | undefined = inside
    ? undefined
    : {
        kind: 'remove-blocker',
        cause: `manager:${describe(object)}`,
        reason: `${describe(object)} lives outside the environment and manages it, so it would put back what is deleted. Approving stops it${removes ? ', and later removes it' : ''}.`,
        leaks: manager.deployed
          .filter((item) => isOutside(item, env))
          .map((item) => `${describe(item)} stays, unmanaged.`),
      };
  if (removes && object.type !== APPLICATION_SET) graph.add(removal(manager, spared, needs, draft));
  if (object.type === APPLICATION_SET) {
    const reason =
      'It would generate its Applications again. They are released from it, and follow in order.';
    return graph.add({ ...deletion(object, 'stop', reason, { orphan: true }), needs });
  }
  if (!stop || object.deletedAt) return undefined;
  const edit = {
    patch: stop.patch,
    change: stop.change,
    undo: { type: 'patch' as const, patch: stop.resume },
  };
  return graph.add({
    ...edition(`stop:${object.uid}`, object, 'stop', 'It would put back what is deleted.', edit),
    needs,
  });
}

function isOutside({ type, namespace, name }: Deployed, env: Environment): boolean {
  if (namespace) return !env.names.has(namespace);
  const object = env.inventory.find(type, undefined, name);
  return object !== undefined && !env.has(object);
}

/** Why its cascade must not run: everything in its reach that has to stay. */
function sparedBy({ object, remote, deployed }: Manager, draft: Draft): string[] {
  const { env } = draft;
  if (remote) return ['what it deployed to another cluster'];
  if (!env.removesEverything) return ['what a drain leaves in place'];
  if (object.type === HELM_RELEASE && !env.inventory.searchedEverywhere)
    return ['objects that cannot be listed'];
  const toolKeeps = (other: KubeObject) =>
    object.type === APPLICATION
      ? keptByHelm(other) || /false/i.test(argoDeleteOption(other) ?? '')
      : object.type === HELM_RELEASE && keptByHelm(other);
  return deployed.flatMap((item) => {
    const other = env.inventory.find(item.type, item.namespace, item.name);
    if (other && draft.settled.has(other) && !draft.kept.has(other) && env.has(other)) return [];
    if (isOutside(item, env)) {
      if (other)
        draft.leave(other, `${describe(object)} deployed it, but it is outside the environment.`);
      return [describe(item)];
    }
    const reached =
      other && !toolKeeps(other) ? [other, ...env.inventory.descendantsOf(other)] : [];
    return reached.filter((candidate) => draft.kept.has(candidate)).map(describe);
  });
}

function removal(
  { object }: Manager,
  spared: string[],
  needs: Need | undefined,
  draft: Draft,
): Task {
  const reach = spared.length > 0 ? `its cascade would reach ${listOf(spared)}` : undefined;
  const reason = reach
    ? `It manages the environment, and goes alone, as ${reach}.`
    : 'It manages the environment, and goes once nothing that it deployed needs an order.';
  if (object.deletedAt) {
    if (reach && object.finalizers.length > 0 && !draft.env.spec.deleteCluster) {
      draft.notChecked.push(`${describe(object)} was already being deleted, and ${reach}.`);
    }
    return { ...deletion(object, 'unhook', reason), needs };
  }
  if (object.type !== APPLICATION) {
    // Flux skips the uninstall of a suspended object, which is right only when that would go too far.
    const first = {
      patch: fluxSuspension(!!reach),
      change: reach
        ? 'Keep it suspended, so that it prunes nothing.'
        : 'Resume it, so that it uninstalls.',
    };
    return { ...deletion(object, 'unhook', reason, { first }), needs };
  }
  // Argo CD's only way to delete without a cascade is without its finalizer, which takes a person.
  const finalizer = object.finalizers.find(isArgoCascadeFinalizer);
  if (!finalizer || (!reach && !needs)) return { ...deletion(object, 'unhook', reason), needs };
  const change = `Remove ${finalizer} and delete it, so that Argo CD deletes nothing.`;
  const first = {
    patch: withoutFinalizers(object, object.finalizers.filter(isArgoCascadeFinalizer)),
    change,
  };
  const asked = needs ?? {
    kind: 'force-finalizer' as const,
    cause: `cascade:${describe(object)}`,
    reason: `${describe(object)} must go, but ${reach}. Approving deletes it without that cascade.`,
    leaks: spared.map((item) => `It leaves ${item} in place, unmanaged.`),
  };
  return { ...deletion(object, 'unhook', reason, { first }), needs: { ...asked, finalizer } };
}
