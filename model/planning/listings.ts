// What planning needs to know about the rest of the cluster. Each answer can raise new questions.
import { hasControllerFinalizer } from '../controllers/finalizers.ts';
import { INPUT_PROVIDER } from '../gitops/generators.ts';
import {
  HELM_RELEASE,
  MANAGER_TYPES,
  RESOURCE_SET,
  trackingApplication,
} from '../gitops/managers.ts';
import { deleteHooksIn } from '../helm/record.ts';
import { ADMISSION_POLICY_TYPES } from '../kubernetes/admission-policies.ts';
import { EXPOSURE_TYPES } from '../kubernetes/exposures.ts';
import {
  API_SERVICE,
  CLUSTER_ROLE_BINDING,
  ROLE_BINDING,
  CRD,
  INGRESS,
  INGRESS_CLASS,
  isCustom,
  LEASE,
  RBAC_TYPES,
  SERVER_TYPES,
  STORAGE_CLASS,
  WEBHOOK_TYPES,
  WORKLOAD_TYPES,
  type ApiKind,
} from '../kubernetes/kinds.ts';
import { mentionsBy } from '../kubernetes/mentions.ts';
import { isClusterObject, type KubeObject } from '../kubernetes/object.ts';
import { failClosedWebhooks } from '../kubernetes/webhooks.ts';
import { CASCADES } from '../operators/cascades.ts';
import { EXTERNAL_RESOURCES } from '../operators/external-resources.ts';
import { isOfType, meets } from '../operators/field-paths.ts';
import { USES } from '../operators/uses.ts';
import type { Environment, History } from './environment.ts';
import { globalIdsOf } from './external-ids.ts';
import { involvedManagers } from './involvement.ts';
import { backedByEnvironment, mayBeDeleted, possibleSharedControllers } from './evidence/hosted.ts';
import { keepSettingInMetadata } from './evidence/keep-settings.ts';
import { typesThatUse } from './evidence/class-users.ts';

const ALWAYS_IN_FULL = new Set([
  ...WORKLOAD_TYPES,
  ...WEBHOOK_TYPES,
  ...ADMISSION_POLICY_TYPES,
  ...EXPOSURE_TYPES,
  API_SERVICE,
  CLUSTER_ROLE_BINDING,
  INGRESS_CLASS,
  STORAGE_CLASS,
  'Namespace',
  'PersistentVolume',
  'PersistentVolumeClaim',
]);

const SEARCHED_IN_FULL = new Set([
  ROLE_BINDING,
  'CronJob.batch',
  'PersistentVolumeClaim',
  ...SERVER_TYPES,
  ...EXPOSURE_TYPES,
]);

const IN_OPERATOR_TABLES = [
  ...[...CASCADES, ...USES].flatMap(({ from }) => from),
  ...EXTERNAL_RESOURCES.flatMap(({ types }) => types),
].filter((type) => /[a-z]/.test(type));

/** Kubernetes makes these for each node or Service, so a large cluster has thousands. */
const PER_NODE_OR_SERVICE = new Set([
  'CertificateSigningRequest.certificates.k8s.io',
  'CSINode.storage.k8s.io',
  'IPAddress.networking.k8s.io',
  'ResourceSlice.resource.k8s.io',
]);

/** The kinds of which a teardown has found something to delete or to keep. */
export function kindsFound({ toDelete, related }: History): Set<string> {
  return new Set([...toDelete.values(), ...related].map(({ kind }) => kind));
}

/** Planning lists all of these. Later listings skip the numerous ones in which it found nothing. */
export function clusterKindsWanted(kinds: ApiKind[], history?: History): ApiKind[] {
  const found = history?.toDelete.size ? kindsFound(history) : undefined;
  return kinds.filter(
    ({ namespaced, type, kind }) =>
      !namespaced && (!found || found.has(kind) || !PER_NODE_OR_SERVICE.has(type)),
  );
}

/** For every other kind, a listing of metadata comes first. */
export function isAlwaysReadInFull({ type }: ApiKind): boolean {
  return ALWAYS_IN_FULL.has(type);
}

/** The built-in kinds whose spec can name something in another namespace. */
export function isSearchedInFull({ type }: ApiKind): boolean {
  return SEARCHED_IN_FULL.has(type);
}

/** Whether its spec or status matters: what it uses, or why it is stuck. */
export function needsBody(object: KubeObject): boolean {
  return (
    isCustom(object) &&
    (hasControllerFinalizer(object) ||
      !!keepSettingInMetadata(object) ||
      isOfType(object, IN_OPERATOR_TABLES))
  );
}

/** The types to read in full across the cluster. */
export function typesWanted(env: Environment): string[] {
  const { inventory, members, policy } = env;
  const wanted = [...MANAGER_TYPES];
  const managers = involvedManagers(env).map(({ manager }) => manager.object);
  if (managers.some(({ type }) => type === RESOURCE_SET)) wanted.push(INPUT_PROVIDER);
  const held = [...members, ...managers].some(hasControllerFinalizer);
  const runsSomething = members.some(
    (object) => WORKLOAD_TYPES.includes(object.type) && mayBeDeleted(object, env),
  );
  if (held || runsSomething) wanted.push(...SERVER_TYPES, ...RBAC_TYPES);
  if (held) wanted.push(LEASE);
  if (inventory.releaseRecords.values().some((reading) => deleteHooksIn(reading).length > 0))
    wanted.push(...RBAC_TYPES);
  if (inventory.gaps.some(({ cause }) => cause === 'conversion')) wanted.push(CRD);
  if (policy.cluster.cloud ?? policy.cluster.dns) wanted.push(...EXPOSURE_TYPES);
  if (failClosedWebhooks(inventory).some(({ clientConfig }) => clientConfig.service))
    wanted.push('Service');
  if (env.spec.deleteCluster) return wanted;

  const dependents = env.cascades.all;
  const related = [
    ...backedByEnvironment(env),
    ...dependents.map(({ object }) => object),
    ...inventory.all.filter((object) => isClusterObject(object) && namesEnvironment(object, env)),
  ];
  for (const object of [...members, ...related]) wanted.push(...typesThatUse(object, env));
  if (runsSomething && possibleSharedControllers(env).length > 0) {
    wanted.push(INGRESS_CLASS, INGRESS, STORAGE_CLASS, 'PersistentVolumeClaim');
  }
  return [...new Set(wanted)];
}

/** Definitions are large, so only those that could send conversions to the environment are read. */
export function definitionsWanted(env: Environment, isSearching: boolean): KubeObject[] {
  const { inventory, history } = env;
  const related = new Set(history.related.map(({ uid }) => uid));
  const hasService = env.members.some(({ type, deletedAt }) => type === 'Service' && !deletedAt);
  return inventory
    .ofType(CRD)
    .filter(({ body, hasConversionWebhook }) => !body && hasConversionWebhook !== false)
    .filter(({ uid }) => (isSearching && hasService) || related.has(uid));
}

function namesEnvironment(object: KubeObject, env: Environment): boolean {
  return (
    (object.type === CRD || env.isHomeOf(object)) &&
    mentionsBy(object).objects.some(({ namespace }) => env.names.has(namespace))
  );
}

/** The environment's namespaces, and the others in which its deletion would delete something. */
export function namespacesWanted(env: Environment): string[] {
  if (env.spec.deleteCluster) return [];
  const dependents = env.cascades.all;
  const reached = dependents.map(({ object }) => object);
  return [
    ...env.names,
    ...reached.filter(({ type }) => type === 'Namespace').map(({ name }) => name),
    ...[...env.members, ...reached].flatMap((object) => env.cascades.namespacesNamedBy(object)),
  ];
}

/** Keeps memory in check: most of a cluster has nothing to do with one environment. */
export function couldDependOn(env: Environment): (object: KubeObject) => boolean {
  const intercepted = env.members.some(({ type }) => WEBHOOK_TYPES.includes(type));
  const namesOurs = new RegExp(`(?<![-\\w])(${[...env.names].join('|') || '$.'})(-x-|(?![-\\w]))`);
  const copies = CASCADES.filter(({ whenTo, proof }) => whenTo && !proof);
  const ids = new Set(env.members.flatMap(globalIdsOf));
  const managers = new Set(involvedManagers(env).map(({ manager }) => manager.object.name));
  return (object) =>
    intercepted ||
    managers.has(trackingApplication(object) ?? '') ||
    isCustom(object) ||
    hasControllerFinalizer(object) ||
    'helm.toolkit.fluxcd.io/name' in object.labels ||
    env.inventory
      .ownersOf(object)
      .some((owner) => env.has(owner) || (isClusterObject(owner) && isCustom(owner))) ||
    [...Object.values(object.labels), ...Object.values(object.annotations)].some(
      (value) => namesOurs.test(value) || env.hasUid(value) || ids.has(value),
    ) ||
    (Object.keys(object.annotations).length > 0 &&
      copies.some(({ to, whenTo = {} }) => to.includes(object.type) && meets(object, whenTo)));
}

/** After this long, what the first search found may be out of date. */
const SEARCH_LIFETIME_MS = 30_000;

/** A teardown that has waited searches again before it goes on deleting, but not at every poll. */
export function isSearchStale({ scope, inventory, members, namespaces }: Environment): boolean {
  return (
    inventory.now - (scope.deployed?.at ?? 0) > SEARCH_LIFETIME_MS &&
    namespaces.length > 0 &&
    !members.some(({ deletedAt, type }) => deletedAt && type !== 'Pod')
  );
}

/** Whether anything, in any namespace, could depend on the environment. Searching is costly. */
export function needsSearchEverywhere(env: Environment): boolean {
  if (!env.removesEverything) return possibleSharedControllers(env).length > 0;
  return (
    env.members.some(
      (object) => !object.namespace && (isCustom(object) || WEBHOOK_TYPES.includes(object.type)),
    ) ||
    involvedManagers(env).some(({ manager }) => manager.object.type === HELM_RELEASE) ||
    possibleSharedControllers(env).length > 0 ||
    backedByEnvironment(env).length > 0
  );
}
