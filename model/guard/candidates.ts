// Diagnosis names every workload that could be a finalizer's controller. A refusal needs more than that.
import { runsEntry } from '../controllers/finalizers.ts';
import { isNamedFor, type Identity } from '../controllers/identify.ts';
import { isCustom } from '../kubernetes/kinds.ts';
import { argoApplicationOf, field, helmReleaseOf, type KubeObject } from '../kubernetes/object.ts';
import {
  accountOf,
  ailmentOf,
  aliasesOf,
  podLabelsOf,
  podSpecOf,
} from '../kubernetes/workloads.ts';
import type { ControllerIndex } from './controller-index.ts';

/** Any tenant can write these, and put any finalizer on them. */
const PLAIN_TYPES = ['ConfigMap', 'Secret'];

/** The candidates with the best evidence, and their copies. A backup tool may also update the kind. */
export function likeliestControllers(
  identity: Identity,
  object: KubeObject,
  finalizer: string,
  index: ControllerIndex,
): KubeObject[] {
  const { workloads, permitted = [], entry, manager } = identity;
  const isInCatalogue = (workload: KubeObject) => !!entry && runsEntry(workload, entry);
  const isManager = (workload: KubeObject) => !!manager && aliasesOf(workload).includes(manager);
  const strengthOf = (workload: KubeObject) => {
    const isNamed = (subject: Pick<KubeObject, 'kind' | 'group'>) =>
      aliasesOf(workload).some((alias) => isNamedFor(alias, subject, finalizer));
    if (isInCatalogue(workload) || isManager(workload)) return 3;
    return isNamed({ kind: '', group: '' }) ? 2 : Number(isNamed(object));
  };
  // Rights for people and tools cover a kind, and seldom its status or finalizers.
  const subresources = ['status', 'finalizers'].map((name) => `${object.plural}/${name}`);
  const writesSubresources = (workload: KubeObject) =>
    index
      .grantsTo(accountOf(workload))
      .flatMap(({ rules }) => rules)
      .some(
        ({ apiGroups, resources }) =>
          apiGroups?.includes(object.group) &&
          resources?.some((each) => subresources.includes(each)),
      );
  // A tenant chooses the field manager of its own Services and pods, and could name any neighbour.
  const isCredibleManager = (workload: KubeObject) =>
    isManager(workload) &&
    (isCustom(object) || !object.namespace || object.namespace === workload.namespace);
  // With no rights at all through its ServiceAccount, it must sign in some other way.
  const signsInOtherwise = (workload: KubeObject) =>
    (isInCatalogue(workload) || isCredibleManager(workload)) &&
    !PLAIN_TYPES.includes(object.type) &&
    index.grantsTo(accountOf(workload)).length === 0;

  const candidates = permitted.length > 0 ? permitted : workloads.filter(signsInOtherwise);
  if (candidates.length < 2) return candidates;
  const byStrength = Map.groupBy(candidates, strengthOf);
  const strongest = byStrength.get(Math.max(...byStrength.keys())) ?? [];
  const reconciling = strongest.filter(writesSubresources);
  const best = reconciling.length > 0 ? reconciling : strongest;
  return candidates.filter((each) => best.some((one) => one === each || areCopies(one, each)));
}

/** The same images are not enough, since many operators are scripts on a general-purpose one. */
export function areCopies(one: KubeObject, other: KubeObject): boolean {
  const programsOf = (workload: KubeObject) =>
    podSpecOf(workload)
      .containers?.map(({ image, command }) => [
        image?.split('/').at(-1)?.split(/[:@]/)[0],
        command?.[0],
      ])
      .join();
  const [app, otherApp] = [one, other].map((each) => podLabelsOf(each)['app.kubernetes.io/name']);
  const related =
    accountOf(one) === accountOf(other) ||
    (!!app && app === otherApp) ||
    one.name.includes(other.name) ||
    other.name.includes(one.name);
  return related && programsOf(one) === programsOf(other);
}

/** One that is not ready yet counts when the other is no better, or when an upgrade renames the other. */
export function canTakeOver(spare: KubeObject, leaving: KubeObject): boolean {
  if (!ailmentOf(spare)) return true;
  if (field(spare, 'spec.replicas') === 0) return false;
  const deployer = deployerOf(spare);
  const succeeds =
    !!deployer && deployer === deployerOf(leaving) && spare.createdAt > leaving.createdAt;
  return succeeds || !!ailmentOf(leaving);
}

function deployerOf(workload: KubeObject): string | undefined {
  const release = helmReleaseOf(workload);
  return release ? `${release.namespace}/${release.name}` : argoApplicationOf(workload);
}
