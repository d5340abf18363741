// How far the deletion of an Argo CD or Flux object would reach.
import { APPLICATION, HELM_RELEASE, type Deployed, type Manager } from '../gitops/managers.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { describe } from '../resource.ts';
import type { Draft } from './draft.ts';
import type { Environment } from './environment.ts';
import { argoDeleteOption, keptByHelm } from './evidence/keep-settings.ts';

export function isOutside({ type, namespace, name }: Deployed, env: Environment): boolean {
  if (namespace) return !env.names.has(namespace);
  const object = env.inventory.find(type, undefined, name);
  return object ? !env.has(object) : env.inventory.hides(type);
}

/** Why its cascade must not run: everything in its reach that has to stay, or cannot be known. */
export function mustStayInReachOf(
  { object, remote, deployed, targetNamespace }: Manager,
  draft: Draft,
): string[] {
  const { env } = draft;
  if (remote) return ['what it deployed to another cluster'];
  if (!env.removesEverything) return ['what a drain leaves in place'];
  if (object.type === HELM_RELEASE && !env.inventory.searchedEverywhere)
    return ['objects that cannot be listed'];
  const toolKeeps = (other: KubeObject) =>
    object.type === APPLICATION
      ? keptByHelm(other) || /false/i.test(argoDeleteOption(other) ?? '')
      : object.type === HELM_RELEASE && keptByHelm(other);

  const mustStay = deployed.flatMap((item) => {
    const other = env.inventory.find(item.type, item.namespace, item.name);
    if (isOutside(item, env)) {
      if (other && !draft.settled.has(other))
        draft.leave(other, `${describe(object)} deployed it, but it is outside the environment.`);
      return [describe(item)];
    }
    const reached =
      other && !toolKeeps(other) ? [other, ...env.inventory.descendantsOf(other)] : [];
    return reached.filter((candidate) => draft.kept.has(candidate)).map(describe);
  });
  const aimsElsewhere = targetNamespace !== undefined && !env.names.has(targetNamespace);
  return mustStay.length === 0 && aimsElsewhere ? [`the namespace ${targetNamespace}`] : mustStay;
}
