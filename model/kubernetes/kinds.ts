/** A listable, deletable kind, as API discovery describes it. */
export interface ApiKind {
  /** `Deployment.apps`, or `Pod` in the core group. */
  type: string;
  kind: string;
  group: string;
  apiVersion: string;
  plural: string;
  namespaced: boolean;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
}

export function typeOf(kind: string, group: string): string {
  return group ? `${kind}.${group}` : kind;
}

export const API_SERVICE = 'APIService.apiregistration.k8s.io';
export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';
export const INGRESS = 'Ingress.networking.k8s.io';
export const INGRESS_CLASS = 'IngressClass.networking.k8s.io';
export const LEASE = 'Lease.coordination.k8s.io';
export const ROLE = 'Role.rbac.authorization.k8s.io';
export const CLUSTER_ROLE = 'ClusterRole.rbac.authorization.k8s.io';
export const ROLE_BINDING = 'RoleBinding.rbac.authorization.k8s.io';
export const CLUSTER_ROLE_BINDING = 'ClusterRoleBinding.rbac.authorization.k8s.io';
export const STORAGE_CLASS = 'StorageClass.storage.k8s.io';

export const RBAC_TYPES = [ROLE, CLUSTER_ROLE, ROLE_BINDING, CLUSTER_ROLE_BINDING];
export const WEBHOOK_TYPES = [
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
  'MutatingWebhookConfiguration.admissionregistration.k8s.io',
];
/** What a controller runs as. */
export const SERVER_TYPES = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps'];
/** Pods, and every built-in kind that makes them. */
export const WORKLOAD_TYPES = [
  ...SERVER_TYPES,
  'ReplicaSet.apps',
  'ReplicationController',
  'Job.batch',
  'CronJob.batch',
  'Pod',
];

const BUILT_IN_GROUPS = new Set([
  '',
  'apps',
  'autoscaling',
  'batch',
  'policy',
  ...`admissionregistration apiextensions apiregistration certificates coordination discovery events
  flowcontrol.apiserver internal.apiserver networking node rbac.authorization resource scheduling
  storage storagemigration`
    .split(/\s+/)
    .map((name) => `${name}.k8s.io`),
]);

/** Served by a CRD or an aggregated API, so some controller outside Kubernetes gives it meaning. */
export function isCustom({ group }: { group: string }): boolean {
  return !BUILT_IN_GROUPS.has(group);
}

/** The name by which kubectl knows a kind, and that its CRD has: `certificates.cert-manager.io`. */
export function resourceName({ plural, group }: { plural: string; group: string }): string {
  return group ? `${plural}.${group}` : plural;
}
