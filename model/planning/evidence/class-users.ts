// Who, outside the environment, still uses one of its cluster-scoped objects.
import { BINDING_TYPES } from '../../kubernetes/exposures.ts';
import {
  API_SERVICE,
  CLUSTER_ROLE,
  CLUSTER_ROLE_BINDING,
  CRD,
  INGRESS,
  INGRESS_CLASS,
  isCustom,
  resourceName,
  ROLE_BINDING,
  STORAGE_CLASS,
  WEBHOOK_TYPES,
  WORKLOAD_TYPES,
  type ApiKind,
} from '../../kubernetes/kinds.ts';
import { field, textAt, type KubeObject } from '../../kubernetes/object.ts';
import { accountsBoundBy } from '../../kubernetes/rbac.ts';
import { referencesAmong } from '../../kubernetes/references.ts';
import { claimRefOf } from '../../kubernetes/volumes.ts';
import {
  coversKind,
  intercepts,
  webhooksOf,
  type ServiceRef,
  type Webhook,
} from '../../kubernetes/webhooks.ts';
import { podLabelsOf, serversIn } from '../../kubernetes/workloads.ts';
import { valuesAt } from '../../operators/field-paths.ts';
import { matchesSelector } from '../../selector.ts';
import type { Environment } from '../environment.ts';

const GATEWAY = 'Gateway.gateway.networking.k8s.io';
const GATEWAY_CLASS = 'GatewayClass.gateway.networking.k8s.io';
const inPods = (name: string) => ({
  types: WORKLOAD_TYPES,
  paths: ['spec', 'spec.template.spec', 'spec.jobTemplate.spec.template.spec'].map(
    (at) => `${at}.${name}`,
  ),
});

/** For each kind of class: the types that can use one, and the fields in which they name it. */
const CLASSES: Record<string, { types: string[]; paths: string[] }> = {
  [INGRESS_CLASS]: {
    types: [INGRESS],
    paths: ['spec.ingressClassName', 'annotation:kubernetes.io/ingress.class'],
  },
  'IngressClassParams.elbv2.k8s.aws': { types: [INGRESS_CLASS], paths: ['spec.parameters.name'] },
  [STORAGE_CLASS]: {
    types: ['PersistentVolumeClaim', 'PersistentVolume'],
    paths: ['spec.storageClassName'],
  },
  'CSIDriver.storage.k8s.io': {
    types: ['PersistentVolume', STORAGE_CLASS],
    paths: ['spec.csi.driver', 'provisioner'],
  },
  'PriorityClass.scheduling.k8s.io': inPods('priorityClassName'),
  'RuntimeClass.node.k8s.io': inPods('runtimeClassName'),
  [GATEWAY_CLASS]: {
    types: [GATEWAY],
    paths: ['spec.gatewayClassName'],
  },
  'VolumeSnapshotClass.snapshot.storage.k8s.io': {
    types: ['VolumeSnapshot.snapshot.storage.k8s.io'],
    paths: ['spec.volumeSnapshotClassName'],
  },
  'ClusterIssuer.cert-manager.io': {
    types: ['Certificate.cert-manager.io', INGRESS, GATEWAY],
    paths: ['spec.issuerRef.name', 'annotation:cert-manager.io/cluster-issuer'],
  },
  'ClusterSecretStore.external-secrets.io': {
    types: ['ExternalSecret.external-secrets.io', 'PushSecret.external-secrets.io'],
    paths: ['spec.secretStoreRef.name', 'spec.secretStoreRefs.name'],
  },
  [CLUSTER_ROLE]: { types: [ROLE_BINDING, CLUSTER_ROLE_BINDING], paths: ['roleRef.name'] },
};

export function isClass({ type }: KubeObject): boolean {
  return Object.hasOwn(CLASSES, type);
}

function kindsServedBy(object: KubeObject, kinds: ApiKind[]): ApiKind[] {
  const group = object.name.slice(object.name.indexOf('.') + 1);
  return kinds.filter(
    (kind) => kind.group === group && (object.type !== CRD || object.name === resourceName(kind)),
  );
}

/** The types that must be read across the cluster before `usersOf` can answer. */
export function typesThatUse(object: KubeObject, { inventory }: Environment): string[] {
  const { type } = object;
  // Metrics can be neither listed as objects nor deleted. Autoscalers are who reads them.
  if (type === API_SERVICE && object.name.endsWith('.metrics.k8s.io'))
    return ['HorizontalPodAutoscaler.autoscaling'];
  if (type === CRD || type === API_SERVICE)
    return kindsServedBy(object, inventory.kinds).map((kind) => kind.type);
  if (WEBHOOK_TYPES.includes(type)) {
    return inventory.kinds
      .filter(
        (kind) => isCustom(kind) && webhooksOf(object).some((webhook) => coversKind(webhook, kind)),
      )
      .map((kind) => kind.type);
  }
  if (BINDING_TYPES.includes(type)) return BINDING_TYPES;
  if (!isNamedByRelatives(object)) return CLASSES[type]?.types ?? [];
  // `rds.aws.upbound.io` and `aws.upbound.io` are one maker's.
  const maker = (group: string) => group.split('.').slice(-2).join('.');
  return inventory.kinds
    .filter((kind) => isCustom(kind) && maker(kind.group) === maker(object.group))
    .map((kind) => kind.type);
}

/** A cluster-scoped custom object that no table knows is used by whatever names it in its spec. */
function isNamedByRelatives(object: KubeObject): boolean {
  return !object.namespace && !object.deletedAt && isCustom(object) && !isClass(object);
}

const naming = new WeakMap<Environment, Map<KubeObject, { user: KubeObject }[]>>();

function outsidersThatName(object: KubeObject, env: Environment): KubeObject[] {
  let known = naming.get(env);
  if (!known) {
    const referencesOf = referencesAmong(
      [...env.members, ...env.cascades.all.map((each) => each.object)].filter(isNamedByRelatives),
    );
    const references = env.inventory.all
      .filter((user) => isCustom(user) && !env.has(user))
      .flatMap((user) => referencesOf(user).map((reference) => ({ ...reference, user })))
      .filter(({ certain }) => certain);
    naming.set(env, (known = Map.groupBy(references, ({ target }) => target)));
  }
  return [...new Set(known.get(object)?.map(({ user }) => user))];
}

/** Its users, in or out of the environment; undefined when they cannot all be listed. */
export function usersOf(object: KubeObject, env: Environment): KubeObject[] | undefined {
  const { inventory } = env;
  const types = typesThatUse(object, env);
  if (!inventory.knowsAll(...types)) return undefined;
  if (isNamedByRelatives(object)) return outsidersThatName(object, env);
  const candidates = inventory.ofType(...types);

  if (object.type === CRD) {
    // A CRD that serves no version, or whose group is down, may still have stored instances.
    return types.length > 0 ? candidates : undefined;
  }
  if (object.type === API_SERVICE) {
    const backend = field<ServiceRef>(object, 'spec.service');
    if (backend && isAbandoned(backend, env)) return [];
    return [...candidates, ...outsideBackend(object, backend, env)];
  }
  if (WEBHOOK_TYPES.includes(object.type)) {
    // Its owner serves it. Left behind, it could only block those whom it intercepts.
    if (isOwnedFromInside(object, env)) return [];
    return webhooksOf(object).flatMap((webhook) => [
      ...usersOfWebhook(webhook, env),
      ...(selectsOnlyOurs(webhook, env)
        ? []
        : outsideBackend(object, webhook.clientConfig.service, env)),
    ]);
  }
  if (object.type === CLUSTER_ROLE_BINDING) {
    return accountsBoundBy(object)
      .filter((account) => !isOwnAccount(account, env))
      .flatMap((account) => inventory.namespaceOf({ namespace: account.split('/')[0] }) ?? [])
      .filter((namespace) => !env.has(namespace));
  }
  if (object.type === 'PersistentVolume') {
    const claim = claimRefOf(object);
    const namespace = claim && inventory.find('Namespace', undefined, claim.namespace);
    return namespace && !env.has(namespace) ? [namespace] : [];
  }
  if (BINDING_TYPES.includes(object.type)) {
    // Deleting a binding deregisters every target in its group, other bindings' too.
    const arn = textAt(object, 'spec.targetGroupARN');
    if (!arn || field(object, 'spec.multiClusterTargetGroup') === true) return [];
    return candidates.filter(
      (other) => other !== object && textAt(other, 'spec.targetGroupARN') === arn,
    );
  }
  const paths = CLASSES[object.type]?.paths ?? [];
  return candidates.filter((user) => paths.some((path) => namesAt(user, path, object)));
}

/** A `kind` beside the name can mean the namespaced kind instead, such as Issuer or Role. */
function namesAt(user: KubeObject, path: string, { kind, name }: KubeObject): boolean {
  if (!valuesAt(user, path).includes(name)) return false;
  const kinds = path.endsWith('.name') ? valuesAt(user, path.replace(/name$/, 'kind')) : [];
  return kinds.length === 0 || kinds.includes(kind);
}

/** A Helm release can have a ServiceAccount in another namespace, which may have gone already. */
function isOwnAccount(account: string, env: Environment): boolean {
  const [namespace, name = ''] = account.split('/');
  const live = env.inventory.find('ServiceAccount', namespace, name);
  if (live) return env.has(live);
  return env.history.toDelete
    .values()
    .some((each) => each.kind === 'ServiceAccount' && `${each.namespace}/${each.name}` === account);
}

function isOwnedFromInside({ owners }: KubeObject, { history, inventory, names }: Environment) {
  return owners.some(({ uid }) =>
    names.has((inventory.get(uid) ?? history.toDelete.get(uid))?.namespace ?? ''),
  );
}

function selectsOnlyOurs({ namespaceSelector = {} }: Webhook, env: Environment): boolean {
  return env.inventory
    .ofType('Namespace')
    .every((each) => env.has(each) || !matchesSelector(each.labels, namespaceSelector));
}

/** A webhook or an API that is served from another namespace is that namespace's, unless it says otherwise. */
function outsideBackend(object: KubeObject, backend: ServiceRef | undefined, env: Environment) {
  if (!backend || env.isHomeOf(object) || isAbandoned(backend, env)) return [];
  const { inventory } = env;
  const host =
    inventory.find('Service', backend.namespace, backend.name) ?? inventory.namespaceOf(backend);
  return host && !env.has(host) ? [host] : [];
}

/** A dead webhook serves nobody. A live one on built-in kinds serves each namespace that it selects. */
export function usersOfWebhook(webhook: Webhook, env: Environment): KubeObject[] {
  const { inventory } = env;
  const { service } = webhook.clientConfig;
  if (service && isAbandoned(service, env)) return [];
  const everywhere =
    Object.keys(webhook.objectSelector ?? {}).length === 0 &&
    inventory.kinds.some((kind) => kind.namespaced && !isCustom(kind) && coversKind(webhook, kind));
  return inventory.all.filter((object) =>
    everywhere && object.type === 'Namespace'
      ? matchesSelector(object.labels, webhook.namespaceSelector ?? {})
      : intercepts(webhook, object, inventory),
  );
}

/** Whether the Service is provably gone, or is the environment's and selects no workload. */
export function isAbandoned({ namespace, name }: ServiceRef, env: Environment): boolean {
  const { inventory } = env;
  const ours = env.names.has(namespace);
  const service = inventory.find('Service', namespace, name);
  if (!service) return ours || inventory.knowsAll('Service');
  const matchLabels = field<Record<string, string>>(service, 'spec.selector');
  return (
    ours &&
    matchLabels !== undefined &&
    !serversIn(inventory).some(
      (server) =>
        server.namespace === namespace && matchesSelector(podLabelsOf(server), { matchLabels }),
    )
  );
}
