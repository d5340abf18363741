// Stops, and later removes, the Argo CD and Flux objects that would put the environment back.
import { CASCADE_CAUSE } from '../approval-choices.ts';
import { isArgoCascadeFinalizer } from '../gitops/argo-deletion.ts';
import {
  APPLICATION,
  APPLICATION_SET,
  deploysOnlyManagers,
  fluxSuspension,
  RESOURCE_SET,
  type Manager,
} from '../gitops/managers.ts';
import { textAt, type KubeObject } from '../kubernetes/object.ts';
import { withoutFinalizers } from '../kubernetes/patch.ts';
import { referencesAmong } from '../kubernetes/references.ts';
import { hasProtection } from '../protection.ts';
import { describe } from '../resource.ts';
import { listOf } from '../text.ts';
import { isOutside, mustStayInReachOf } from './manager-reach.ts';
import type { Draft } from './draft.ts';
import { controllerHosts } from './finalizer-order.ts';
import { planSharedManager } from './generators.ts';
import { involvedManagers, type Involvement } from './involvement.ts';
import { outsiders } from './own-managers.ts';
import { timingOf } from './pre-delete.ts';
import { isRetained, keptByManagers } from './evidence/keep-settings.ts';
import { refuse } from './refusals.ts';
import { deletion, edition, type Need, type Task } from './task.ts';

export function planGitOps(draft: Draft): void {
  const { env, graph } = draft;
  const involved = involvedManagers(env);
  for (const { manager } of involved) draft.settled.add(manager.object);

  const keepers = new Map(
    [...keptByManagers(env)]
      .filter(([object]) => draft.kept.has(object))
      .flatMap(([, { manager, holder, setting }]) =>
        [manager, holder].map((each) => [each, setting] as const),
      ),
  );
  const staysAsItIs = ({ manager: { object }, dedicated }: Involvement) =>
    !dedicated || (!keepers.has(object) && (draft.kept.has(object) || isRetained(object)));
  const dropped = involved.filter(staysAsItIs).flatMap((each) => planSharedManager(each, draft));
  const outside = outsiders(env);
  const stops = new Map<KubeObject, Task | undefined>();
  for (const involvement of involved) {
    const { manager, dedicated } = involvement;
    const { object } = manager;
    if (
      dedicated &&
      !env.has(object) &&
      hasProtection('protect', object.labels, object.annotations)
    ) {
      draft.refusals.push(
        refuse(
          object,
          `${describe(object)} manages the environment, and is marked unwind/protect.`,
        ),
      );
    } else if (!staysAsItIs(involvement) && !dropped.includes(involvement)) {
      const whyOutside = outside.get(object);
      const stop = keepers.has(object)
        ? planKeeper(manager, whyOutside, keepers.get(object), draft)
        : planDedicated(manager, whyOutside, draft);
      stops.set(object, stop);
    }
  }
  for (const { manager } of involved) {
    for (const { type, namespace, name } of manager.deployed) {
      const child = env.inventory.find(type, namespace, name);
      if (!child || !draft.settled.has(child)) continue;
      const parent = describe(manager.object);
      graph.order(stops.get(manager.object), stops.get(child), `${parent} would start it again.`);
      graph.order(stops.get(manager.object), draft.taskOf(child), `${parent} would put it back.`);
      graph.order(
        draft.taskOf(child),
        draft.taskOf(manager.object),
        `${parent} would take it along.`,
      );
    }
  }
}

/** A manager goes late, so its project, its source and its controller must go later still. */
export function outlastManagers(draft: Draft): void {
  const managers = [...draft.settled].filter((object) => draft.taskOf(object));
  if (managers.length === 0) return;
  const referencesOf = referencesAmong(draft.candidates.filter((object) => draft.taskOf(object)));
  for (const manager of managers) {
    const project = draft.env.inventory.find(
      'AppProject.argoproj.io',
      manager.namespace,
      textAt(manager, 'spec.project') ?? '',
    );
    const used = referencesOf(manager).flatMap(({ target, certain }) => (certain ? target : []));
    for (const needed of [
      ...(project ? [project] : []),
      ...used,
      ...controllerHosts(manager, draft),
    ]) {
      draft.graph.order(
        draft.taskOf(manager),
        draft.taskOf(needed),
        `The removal of ${describe(manager)} needs it.`,
      );
    }
  }
}

/** Deleting it would delete its keep setting, and the next listing would find nothing to keep. */
function planKeeper(
  manager: Manager,
  whyOutside: string | undefined,
  setting: string | undefined,
  draft: Draft,
): Task | undefined {
  const { env } = draft;
  const { object, deployed } = manager;
  if (!env.has(object))
    draft.leave(
      object,
      `It stays, because ${setting} keeps what it deployed for as long as it does.`,
    );
  const wouldPutBack = deployed
    .flatMap(({ type, namespace, name }) => env.inventory.find(type, namespace, name) ?? [])
    .some((item) => draft.mayGo(item));
  const needs = outsiderNeed(manager, whyOutside, false, draft);
  return wouldPutBack ? planStop(manager, needs, draft) : undefined;
}

/** Returns the task that stops it, if it needs one. */
function planDedicated(
  manager: Manager,
  whyOutside: string | undefined,
  draft: Draft,
): Task | undefined {
  const { env, graph } = draft;
  const { object } = manager;
  const removes = env.removesEverything || (env.has(object) && !env.spec.deleteCluster);
  const needs = outsiderNeed(manager, whyOutside, removes, draft);
  if (object.type === APPLICATION_SET) {
    const reason =
      'It would generate its Applications again. They are released from it, and follow in order.';
    return graph.add({ ...deletion(object, 'stop', reason, { orphan: true }), needs });
  }
  const stop = planStop(manager, needs, draft);
  if (removes) planRemoval(manager, needs, stop, draft);
  return stop;
}

function planStop({ object, stop }: Manager, needs: Need | undefined, { graph }: Draft) {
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

/** One approval covers all the steps on a manager that lives outside. */
function outsiderNeed(
  manager: Manager,
  whyOutside: string | undefined,
  removes: boolean,
  { env }: Draft,
): Need | undefined {
  const { object, deployed } = manager;
  // One that is going already is only waited for.
  if (whyOutside === undefined || object.deletedAt) return undefined;
  const doubt =
    object.type !== APPLICATION_SET && deploysOnlyManagers(manager)
      ? ' It deploys only other GitOps objects. If it is also meant for later environments, deny this and remove this one from its source.'
      : '';
  const alone =
    object.type === APPLICATION
      ? ' without its resources finalizer, so that Argo CD deletes nothing'
      : '';
  const change =
    object.type === APPLICATION_SET
      ? 'Delete it, and leave its Applications.'
      : `Stop it${removes ? `, and later delete it${alone}` : ''}.`;
  return {
    kind: 'remove-blocker',
    cause: `manager:${describe(object)}`,
    reason: `${describe(object)} lives outside the environment and manages it, so it would put back what is deleted. gitops.namespaces does not cover it, because ${whyOutside}.${doubt}`,
    change,
    leaks: deployed
      .filter((item) => object.type !== APPLICATION_SET && isOutside(item, env))
      .map((item) => `${describe(item)} stays, unmanaged.`),
  };
}

function planRemoval(
  manager: Manager,
  needs: Need | undefined,
  stop: Task | undefined,
  draft: Draft,
): void {
  const { graph } = draft;
  const { object } = manager;
  const mustStay = mustStayInReachOf(manager, draft, !needs && !draft.env.has(object));
  const reach = mustStay.length > 0 ? `its cascade would reach ${listOf(mustStay)}` : undefined;
  const finalizer = object.finalizers.find(isArgoCascadeFinalizer);
  const { early, when } = timingOf(manager, !!finalizer && !reach && !needs, draft);
  const phase = early ? 'stop' : 'unhook';
  const reason = `It manages the environment, and goes ${reach ? `alone, as ${reach}` : when}.`;
  // Flux skips the uninstall of a suspended object, which is right only when that would go too far.
  // A ResourceSet stays suspended, since it would delete the namespace out of turn.
  const first = [APPLICATION, RESOURCE_SET].includes(object.type)
    ? undefined
    : fluxSuspension(!!reach);
  const removal = graph.add({ ...deletion(object, phase, reason, { first }), needs });
  if (early) graph.order(stop, removal, 'It must not sync while it is deleted.');
  if (manager.remote)
    draft.caveats.push(`What ${describe(object)} deployed to another cluster is left there.`);
  if (object.deletedAt) {
    if (reach) draft.caveats.push(`${describe(object)} was being deleted, and ${reach}.`);
    return;
  }

  // Argo CD's only way to delete without a cascade is without its finalizer, which takes a person.
  if (!finalizer || (!reach && !needs)) return;
  const edit = {
    patch: withoutFinalizers(object, [finalizer]),
    change: `Remove the finalizer ${finalizer}.`,
    finalizer,
  };
  const disarm = graph.add({
    ...edition(
      `disarm:${object.uid}:${finalizer}`,
      object,
      phase,
      'Without this finalizer, Argo CD deletes nothing along with it.',
      edit,
    ),
    needs: needs ?? {
      kind: 'force-finalizer',
      cause: `${CASCADE_CAUSE}${describe(object)}`,
      reason: `${describe(object)} must go, but ${reach}. Approving deletes it without that cascade.`,
      leaks: mustStay.map((item) => `It leaves ${item} in place, unmanaged.`),
      finalizer,
    },
  });
  graph.order(disarm, removal, 'Its cascade must not start.');
}
