// What controllers delete along with an object, where no owner reference shows it.
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, WEBHOOK_TYPES } from '../kubernetes/kinds.ts';
import type { FieldMatch, FieldPath } from './field-paths.ts';

/** Pairs of objects that a controller ties together. */
export interface ObjectLink {
  controller: string;
  /** The types of the first object and of the second. */
  from: string[];
  to: string[];
  /** Each field of the first must equal that field of the second. */
  link: Record<FieldPath, FieldPath>;
  /** Like `link`, but compared only where both have a value. */
  alsoEqual?: Record<FieldPath, FieldPath>;
  /** The first lists the others here, as `{ kind, namespace, name }`. It takes the place of `link`. */
  listedAt?: string;
  whenFrom?: FieldMatch;
  whenTo?: FieldMatch;
  /** A policy that orphans the first's external resource switches it off. */
  unlessOrphaned?: boolean;
}

/** The controller deletes the second object when the first is deleted. */
export interface Cascade extends ObjectLink {
  /**
   * The link is on the second object, where a tenant cannot write, and shows that it was made for
   * the first. If it is cluster-scoped, it is therefore the environment's too.
   */
  proof?: boolean;
  /** Though in another namespace, the second serves only the first, and goes unasked. */
  dedicated?: boolean;
  /** Nothing stands behind it, so Unwind deletes it if the controller has left it. */
  plain?: boolean;
}

const HAS_FINALIZER = { finalizers: /./ };
const CROSSPLANE_CLAIM = { finalizers: /(^|,)finalizer\.apiextensions\.crossplane\.io/ };
const OWNER = '(owner|owned-by|parent|claim|created-by|primary-resource)';

export const CASCADES: Cascade[] = [
  {
    controller: 'its storage driver',
    from: ['PersistentVolumeClaim'],
    to: ['PersistentVolume'],
    link: { uid: 'spec.claimRef.uid' },
    whenTo: { 'spec.persistentVolumeReclaimPolicy': 'Delete' },
  },
  {
    controller: 'Crossplane',
    from: ['*'],
    to: ['*'],
    link: {
      namespace: 'label:crossplane.io/claim-namespace',
      name: 'label:crossplane.io/claim-name',
    },
    whenFrom: CROSSPLANE_CLAIM,
    proof: true,
  },
  {
    controller: 'Crossplane',
    from: ['*'],
    to: ['*.*.*'],
    link: { 'spec.resourceRef.kind': 'kind', 'spec.resourceRef.name': 'name' },
    whenFrom: CROSSPLANE_CLAIM,
    whenTo: { namespace: '' },
  },
  {
    controller: "Crossplane's provider-kubernetes",
    from: ['Object.kubernetes.crossplane.io', 'Object.kubernetes.m.crossplane.io'],
    to: ['*'],
    link: {
      'spec.forProvider.manifest.kind': 'kind',
      'spec.forProvider.manifest.metadata.name': 'name',
    },
    alsoEqual: { 'spec.forProvider.manifest.metadata.namespace | namespace': 'namespace' },
    unlessOrphaned: true,
  },
  {
    controller: "Crossplane's provider-helm",
    from: ['Release.helm.crossplane.io', 'Release.helm.m.crossplane.io'],
    to: ['*'],
    link: {
      'spec.forProvider.namespace | namespace': 'annotation:meta.helm.sh/release-namespace',
      'annotation:crossplane.io/external-name | name': 'annotation:meta.helm.sh/release-name',
    },
    unlessOrphaned: true,
  },
  {
    controller: 'snapshot-controller',
    from: ['VolumeSnapshot.snapshot.storage.k8s.io'],
    to: ['VolumeSnapshotContent.snapshot.storage.k8s.io'],
    link: { namespace: 'spec.volumeSnapshotRef.namespace', name: 'spec.volumeSnapshotRef.name' },
    alsoEqual: { uid: 'spec.volumeSnapshotRef.uid' },
    whenTo: { 'spec.deletionPolicy': 'Delete' },
    proof: true,
  },
  {
    controller: 'snapshot-controller',
    from: ['VolumeGroupSnapshot.groupsnapshot.storage.k8s.io'],
    to: ['VolumeGroupSnapshotContent.groupsnapshot.storage.k8s.io'],
    link: {
      namespace: 'spec.volumeGroupSnapshotRef.namespace',
      name: 'spec.volumeGroupSnapshotRef.name',
    },
    alsoEqual: { uid: 'spec.volumeGroupSnapshotRef.uid' },
    whenTo: { 'spec.deletionPolicy': 'Delete' },
    proof: true,
  },
  {
    controller: 'HNC',
    from: ['SubnamespaceAnchor.hnc.x-k8s.io'],
    to: ['Namespace'],
    link: { name: 'name', namespace: 'annotation:hnc.x-k8s.io/subnamespace-of' },
  },
  {
    controller: 'HNC',
    from: ['*'],
    to: ['*'],
    link: { namespace: 'label:hnc.x-k8s.io/inherited-from', kind: 'kind', name: 'name' },
  },
  {
    controller: 'Capsule',
    from: ['TenantResource.capsule.clastix.io', 'GlobalTenantResource.capsule.clastix.io'],
    to: ['*'],
    link: {},
    listedAt: 'status.processedItems',
    whenFrom: { 'spec.pruningOnDelete': /^(true)?$/ },
  },
  {
    controller: 'OLM',
    from: ['ClusterServiceVersion.operators.coreos.com', 'OperatorGroup.operators.coreos.com'],
    to: [CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ...WEBHOOK_TYPES, 'APIService.*'],
    link: {
      namespace: 'label:olm.owner.namespace',
      name: 'label:olm.owner',
      kind: 'label:olm.owner.kind',
    },
    proof: true,
    plain: true,
  },
  {
    controller: 'OLM',
    from: ['ClusterServiceVersion.operators.coreos.com'],
    to: ['ClusterServiceVersion.operators.coreos.com'],
    link: { namespace: 'label:olm.copiedFrom', name: 'name' },
    dedicated: true,
  },
  {
    controller: 'OLM',
    from: ['ClusterExtension.olm.operatorframework.io'],
    to: ['*'],
    link: {
      name: 'label:olm.operatorframework.io/owner-name',
      kind: 'label:olm.operatorframework.io/owner-kind',
    },
    proof: true,
  },
  {
    controller: 'k3s',
    from: ['Service'],
    to: ['DaemonSet.apps'],
    link: {
      namespace: 'label:svccontroller.k3s.cattle.io/svcnamespace',
      name: 'label:svccontroller.k3s.cattle.io/svcname',
    },
    dedicated: true,
  },
  {
    controller: 'Envoy Gateway',
    from: ['Gateway.gateway.networking.k8s.io'],
    to: ['Deployment.apps', 'DaemonSet.apps', 'Service'],
    link: {
      namespace: 'label:gateway.envoyproxy.io/owning-gateway-namespace',
      name: 'label:gateway.envoyproxy.io/owning-gateway-name',
    },
    dedicated: true,
  },
  {
    controller: 'Reflector',
    from: ['Secret', 'ConfigMap'],
    to: ['Secret', 'ConfigMap'],
    link: {
      'NAMESPACE/NAME': 'annotation:reflector.v1.k8s.emberstack.com/reflects',
      kind: 'kind',
    },
    whenTo: { 'annotation:reflector.v1.k8s.emberstack.com/auto-reflects': /^true$/i },
  },
  {
    controller: 'kubernetes-replicator',
    from: ['Secret', 'ConfigMap'],
    to: ['Secret', 'ConfigMap'],
    link: { name: 'name', kind: 'kind' },
    whenFrom: { 'metadata:^replicator.v1.mittwald.de/replicate-to': /./ },
    whenTo: { 'annotation:replicator.v1.mittwald.de/replicated-at': /./ },
  },

  // The rest are conventions, for operators that have no entry.
  {
    // Crossplane's composites and Rook's ObjectBuckets are bound in this way too.
    controller: 'its controller',
    from: ['*.*.*'],
    to: ['*.*.*'],
    link: { namespace: 'spec.claimRef.namespace', name: 'spec.claimRef.name' },
    alsoEqual: { uid: 'spec.claimRef.uid', kind: 'spec.claimRef.kind' },
    whenFrom: HAS_FINALIZER,
    proof: true,
  },
  {
    controller: 'its controller',
    from: ['*'],
    to: ['*'],
    link: { uid: `metadata:${OWNER}.*uid$` },
    whenFrom: HAS_FINALIZER,
    proof: true,
  },
  {
    controller: 'its controller',
    from: ['*'],
    to: ['*'],
    link: { 'NAMESPACE/NAME': `metadata:${OWNER}$` },
    whenFrom: HAS_FINALIZER,
    proof: true,
  },
  {
    controller: 'its controller',
    from: ['*'],
    to: ['*'],
    link: {
      namespace: `metadata:${OWNER}[-._]?namespace$`,
      name: `metadata:${OWNER}([-._]?name)?$`,
    },
    whenFrom: HAS_FINALIZER,
    proof: true,
  },
];

/** Fields that tie an object to a namespace although nothing deletes it with that namespace. */
export const HOME_FIELDS: { path: FieldPath; namespace?: RegExp }[] = [
  { path: 'annotation:meta.helm.sh/release-namespace' },
  { path: 'label:vcluster.loft.sh/managed-by', namespace: /^(.+?)-x-/ },
  { path: `metadata:${OWNER}[-._]?namespace$` },
];
