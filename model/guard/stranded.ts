// The objects that a removal would leave with a finalizer that nothing removes.
import { Controllers, type Identity } from '../controllers/identify.ts';
import { Inventory } from '../kubernetes/inventory.ts';
import { CRD, type ApiKind } from '../kubernetes/kinds.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { allowsUpdate } from '../kubernetes/rbac.ts';
import { accountOf } from '../kubernetes/workloads.ts';
import { describe } from '../resource.ts';
import { isHeld } from './exemptions.ts';
import type { GuardCache } from './cache.ts';
import { canTakeOver, likeliestControllers } from './candidates.ts';
import { keyOf, type ControllerIndex } from './controller-index.ts';
import type { Entry, Finalized } from './object-index.ts';
import type { Removal } from './removal.ts';

type Outcome =
  | { outcome: 'stranded'; controller: KubeObject }
  | { outcome: 'taken-over'; spare: KubeObject }
  | { outcome: 'unharmed'; controller: KubeObject }
  | { outcome: 'unsure'; why: string };

/** Objects in one namespace, and what a removal means for them. */
export type Effect = Outcome & { finalizer: string; kind: ApiKind; objects: ReadonlySet<Entry> };

/** Leases and the rest are not cached, and `Controllers` is given its workloads and grants. */
const NOTHING = new Inventory([], 0);

/** Who serves the object, among these workloads and all that RBAC lets update it. */
export function identifyIn(
  { controllers: index, catalogue }: GuardCache,
  object: KubeObject,
  finalizer: string,
  also: KubeObject[] = [],
): Identity {
  const local = object.namespace ? index.grantsOn(object, object.namespace) : [];
  const grants = [...index.grantsOn(object), ...local];
  const permitted = grants.flatMap(({ account }) => index.workloadsOf(account));
  const servers = [...new Set([...permitted, ...also])];
  return new Controllers(NOTHING, catalogue, { servers, grants }).identify(object, finalizer);
}

/** Lazily, so that a refusal need not visit every namespace. */
export function* effectsOf(
  target: KubeObject,
  removal: Removal,
  cache: GuardCache,
): Generator<Effect> {
  const { controllers: index, catalogue } = cache;
  const grantsByNamespace = Map.groupBy(
    new Set(removal.accounts.flatMap((account) => index.grantsTo(account))),
    ({ namespace }) => namespace,
  );
  // Most removals concern no controller, which shows before any other workload is looked at.
  const among = (servers: KubeObject[]) =>
    new Controllers(NOTHING, catalogue, {
      servers,
      grants: grantsByNamespace.get(undefined) ?? [],
    });
  const all = among(removal.workloads);
  const withoutRights = among(
    removal.workloads.filter((each) => index.grantsTo(accountOf(each)).length === 0),
  );

  for (const group of cache.objects.finalized) {
    if (protectsOwnParts(target, group, removal, index)) continue;
    const { finalizer, sample, byNamespace } = group;
    const mayUpdate = (namespace?: string) =>
      !!grantsByNamespace
        .get(namespace)
        ?.some((grant) =>
          allowsUpdate(grant, { group: sample.group, plural: sample.plural, namespace }),
        );
    const everywhere = mayUpdate();
    const isCandidate =
      (everywhere ? all : withoutRights).identify(sample, finalizer).workloads.length > 0;
    const namespaces = isCandidate
      ? byNamespace.keys()
      : new Set([
          ...grantsByNamespace.keys().filter((each) => byNamespace.has(each) && mayUpdate(each)),
          // One namespace with no controller of its own shows whether anyone else is known to be it.
          ...byNamespace
            .keys()
            .filter((each) => !each || !index.letsWorkloadsUpdate(sample, each))
            .take(everywhere ? 1 : 0),
        ]);

    // Namespaces differ only by the workloads that their own bindings let in.
    const known = new Map<string | undefined, Outcome | undefined>();
    for (const namespace of namespaces) {
      const differs =
        grantsByNamespace.has(namespace) || index.letsWorkloadsUpdate(sample, namespace);
      const key = differs ? namespace : '*';
      if (!known.has(key)) {
        const permitted = everywhere || mayUpdate(namespace);
        known.set(key, outcomeFor({ ...sample, namespace }, finalizer, removal, permitted, cache));
      }
      const [outcome, objects] = [known.get(key), byNamespace.get(namespace)];
      if (outcome && objects) yield { ...outcome, finalizer, kind: sample, objects };
    }
  }
}

function outcomeFor(
  object: KubeObject,
  finalizer: string,
  removal: Removal,
  permitted: boolean,
  cache: GuardCache,
): Outcome | undefined {
  const identity = identifyIn(cache, object, finalizer, removal.workloads);
  const likeliest = likeliestControllers(identity, object, finalizer, cache.controllers);
  const isDisabled = (workload: KubeObject) => removal.disables(workload, object);
  const controller = likeliest.find((each) => isDisabled(each) && !isHeld(each));
  if (controller) {
    const spare = likeliest.find((each) => !isDisabled(each) && canTakeOver(each, controller));
    return spare ? { outcome: 'taken-over', spare } : { outcome: 'stranded', controller };
  }
  const unsure = (why: string): Outcome => ({ outcome: 'unsure', why });
  const held = likeliest.find(isDisabled);
  if (held) return unsure(`A hold has stopped ${describe(held)}, so install it again.`);
  const unharmed = likeliest.find((each) => removal.workloads.includes(each));
  if (unharmed) return { outcome: 'unharmed', controller: unharmed };
  const suspect = (likeliest.length > 0 ? identity.permitted : identity.workloads)?.find(
    isDisabled,
  );
  if (suspect)
    return unsure(`The guard is not sure whether ${describe(suspect)} is the controller.`);
  return likeliest.length === 0 && permitted
    ? unsure('The guard cannot tell which controller removes it.')
    : undefined;
}

/**
 * A controller that puts a finalizer on its own parts decides when they go. Each would else block
 * the other. That does not hold once other namespaces or roles carry it too.
 */
function protectsOwnParts(
  target: KubeObject,
  { finalizer, sample: { type }, byNamespace }: Finalized,
  { workloads }: Removal,
  index: ControllerIndex,
): boolean {
  if (!target.finalizers.includes(finalizer)) return false;
  if (type === CRD) return true;
  const own = new Set([target, ...workloads.flatMap((each) => index.partsOf(each))].map(keyOf));
  for (const workload of workloads) own.add(`ServiceAccount/${accountOf(workload)}`);
  return byNamespace
    .values()
    .flatMap((entries) => entries)
    .every((entry) => own.has(keyOf({ ...entry, type })));
}
