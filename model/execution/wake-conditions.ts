// Which changes in the cluster are worth a fresh listing while a teardown waits for a person.
import type { Inventory } from '../kubernetes/inventory.ts';
import { CRD, SERVER_TYPES, WEBHOOK_TYPES, type ApiKind } from '../kubernetes/kinds.ts';
import { field, type KubeObject } from '../kubernetes/object.ts';
import { webhooksOf, type ServiceRef } from '../kubernetes/webhooks.ts';
import { matchesPattern } from '../text.ts';
import type { NextActions } from './next-actions.ts';
import type { PendingFinalizer } from './pending-finalizers.ts';
import type { Situation } from './situation.ts';
import { ENDPOINT_SLICE, joinStates, KEYS, needsBody, watchedStateOf } from './watched-state.ts';

/** It holds once the objects of a kind that have a key are no longer as the listing saw them. */
export interface WakeCondition {
  kind: ApiKind;
  /** Whether the state takes more than the objects' metadata. */
  full: boolean;
  /** One of `KEYS`, in which `*` stands for any text. */
  key: string;
  /** Empty if there was no such object. */
  seen: string;
}

export function wakeConditions({ env }: Situation, next: NextActions): WakeCondition[] {
  const { inventory } = env;
  const targets = next.asks.flatMap(({ kind, targets: all }) =>
    all.flatMap(({ uid }) => inventory.get(uid) ?? []).map((object) => ({ kind, object })),
  );
  const held = next.pendingFinalizers.filter(({ object }) => object.deletedAt);
  const conditions = [
    ...[...env.namespaces, ...[...targets, ...held].map(({ object }) => object)].map(changes),
    ...held.flatMap((pending) => controllerReturns(pending, env)),
    ...targets
      .filter(({ kind }) => kind === 'remove-blocker')
      .flatMap(({ object }) => blockerIsFixed(object, env)),
  ];
  return [...new Map(conditions.map((each) => [idOf(each), each])).values()];
}

export function idOf({ kind, key }: WakeCondition): string {
  return `${kind.type} ${key}`;
}

function changes(object: KubeObject): WakeCondition {
  const full = needsBody(object) && !!object.body;
  const { state } = watchedStateOf(full ? object : { ...object, body: undefined });
  return { kind: kindAlone(object), full, key: KEYS.name(object), seen: joinStates([state]) };
}

function appears(types: string[], key: string, { kinds }: Inventory): WakeCondition[] {
  return kinds
    .filter(({ type }) => types.includes(type))
    .map((kind) => ({ kind: kindAlone(kind), full: true, key, seen: joinStates([]) }));
}

function kindAlone({ type, kind, group, apiVersion, plural, namespaced }: ApiKind): ApiKind {
  return { type, kind, group, apiVersion, plural, namespaced };
}

function controllerReturns(
  { object, finalizer }: PendingFinalizer,
  { controllers, inventory }: Situation['env'],
): WakeCondition[] {
  const { workloads, entry, manager, idleGrants, complete } = controllers.identify(
    object,
    finalizer,
  );
  if (workloads.length > 0 || !complete) return workloads.map(changes);
  const names = [
    ...(entry ? (entry.workloads ?? [entry.name]) : []),
    ...(manager ? [manager] : []),
  ];
  const keys = [
    ...names.map(KEYS.alias),
    ...idleGrants.map(({ account }) => KEYS.account(account)),
  ];
  // Other environments' copies of an operator have been ruled out, and come and go all day.
  const isTaken = (key: string) =>
    controllers.servers.some((server) =>
      watchedStateOf(server).keys.some((each) => matchesPattern(each, key)),
    );
  return keys
    .filter((key) => !isTaken(key))
    .flatMap((key) => appears(SERVER_TYPES, key, inventory));
}

/** Besides a change to the blocker itself: its Service comes back, or someone exempts the namespace. */
function blockerIsFixed(blocker: KubeObject, { inventory, names }: Situation['env']) {
  const { keys } = watchedStateOf(blocker);
  const exemptions = WEBHOOK_TYPES.includes(blocker.type)
    ? [...names].map((name) => KEYS.exempts(blocker, name)).filter((key) => !keys.includes(key))
    : [];
  return [
    ...exemptions.flatMap((key) => appears([blocker.type], key, inventory)),
    ...servicesBehind(blocker).flatMap((ref) => {
      const service = inventory.find('Service', ref.namespace, ref.name);
      return [
        ...(service ? [changes(service)] : appears(['Service'], KEYS.name(ref), inventory)),
        ...appears([ENDPOINT_SLICE], KEYS.serves(ref), inventory),
      ];
    }),
  ];
}

/** An APIService needs none of this, since its own status says when its backend answers. */
function servicesBehind(blocker: KubeObject): ServiceRef[] {
  const services =
    blocker.type === CRD
      ? [field<ServiceRef>(blocker, 'spec.conversion.webhook.clientConfig.service')]
      : webhooksOf(blocker).map(({ clientConfig }) => clientConfig.service);
  return services.filter((service) => service !== undefined);
}
