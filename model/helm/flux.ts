// Flux uninstalls a HelmRelease's release itself, hooks included, unless it is deleted while suspended.
import { fluxSuspension, HELM_RELEASE } from '../gitops/managers.ts';
import { field, listAt, textAt, type KubeObject } from '../kubernetes/object.ts';
import type { Draft } from '../planning/draft.ts';
import { describe } from '../resource.ts';
import type { Release } from './releases.ts';

/** Settles whether Flux runs the release's hooks. True if they are not Unwind's to run. */
export function leaveHooksToFlux(release: Release, draft: Draft): boolean {
  const { env, graph } = draft;
  const manager = env.inventory.ofType(HELM_RELEASE).find((each) => manages(each, release));
  if (!manager) return false;
  const removal = draft.taskOf(manager);
  const work = removal?.work.type === 'delete' ? removal.work : undefined;
  const isSuspended = manager.deletedAt
    ? field(manager, 'spec.suspend') === true
    : work?.first?.some((change) => 'value' in change && change.value === true);
  const uninstalls = !!work && manager.finalizers.length > 0 && !isSuspended;
  const disabled = field(manager, 'spec.uninstall.disableHooks') === true;

  if (removal && work && uninstalls && env.spec.helmHooks === false && !disabled) {
    work.first = fluxSuspension(true);
    removal.reason = `It manages the environment, and goes while suspended, so that Flux runs no hook of the Helm release ${release.key}.`;
  } else if (removal && uninstalls && !disabled) {
    removal.reason += ` Flux then uninstalls the Helm release ${release.key}, and runs its hooks.`;
  } else if (disabled && !uninstalls && release.record) {
    const reason = `Until the release's record has gone, only ${describe(manager)} says that its hooks are off.`;
    graph.order(draft.stepThatDeletes(release.record), removal, reason);
  }
  return uninstalls || disabled;
}

function manages(manager: KubeObject, { namespace, name }: Release): boolean {
  const storage =
    textAt(manager, 'status.storageNamespace') ??
    textAt(manager, 'spec.storageNamespace') ??
    manager.namespace;
  const target = textAt(manager, 'spec.targetNamespace');
  // Flux shortens a long name, which then only the history has.
  const releaseName =
    listAt<{ name?: string }>(manager, 'status.history')[0]?.name ??
    textAt(manager, 'spec.releaseName') ??
    (target ? `${target}-${manager.name}` : manager.name);
  return !field(manager, 'spec.kubeConfig') && storage === namespace && releaseName === name;
}
