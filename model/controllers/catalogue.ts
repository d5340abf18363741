// The controllers that Unwind knows by their finalizers. Names are each project's defaults.
import type { ControllerEntry } from '../config/teardown.ts';

export interface CatalogueEntry extends ControllerEntry {
  /** The finalizer only waits for the object's users, so the object goes after the others. */
  guard?: boolean;
  /** What it leaks are cloud resources that a listing of the account finds. */
  listedInCloud?: boolean;
  /** It is also sought by its RBAC, and finding no workload of its name does not make it missing. */
  namesVary?: boolean;
  /** It is `external` in a cluster whose cloud id or API server's URL fits this. */
  externalIn?: RegExp;
}

/** AWS can run ACK and Argo CD outside these clusters, as EKS Capabilities. */
const EKS_CLUSTER = /^arn:[\w-]+:eks:|\.(eks\.amazonaws\.com(\.cn)?|api\.aws)(:\d+)?$/;

const loadBalancerController = {
  name: 'aws-load-balancer-controller',
  workloads: ['*aws-load-balancer-controller'],
  leases: ['aws-load-balancer-controller-leader'],
};
// GKE runs it in the control plane.
const gkeLoadBalancerController = {
  name: 'ingress-gce',
  workloads: ['l7-lb-controller'],
  leases: ['ingress-gce-lock', 'ingress-gce-neg-lock'],
  external: true,
};
const argoCd = {
  name: 'argocd-application-controller',
  workloads: ['*-application-controller'],
  externalIn: EKS_CLUSTER,
};
const crossplaneProvider = {
  name: 'crossplane-provider',
  workloads: ['provider-*', '*-provider-*'],
};
const csiSidecar = (name: string, lease: string) => ({
  name,
  workloads: [name, '*csi-controller', 'csi-*-controller', '*-csi-driver'],
  leases: [lease, 'ebs-csi-aws-com', 'disk-csi-azure-com'],
  // AKS and EKS Auto Mode run their storage controllers in the control plane.
  external: true,
});
const snapshotController = {
  name: 'snapshot-controller',
  workloads: ['*snapshot-controller'],
  leases: ['snapshot-controller-leader', 'external-snapshotter-leader-*'],
};
const externalSecrets = {
  name: 'external-secrets',
  workloads: ['*external-secrets'],
  leases: ['external-secrets-controller'],
};
// EKS Auto Mode and AKS node auto-provisioning run it in the control plane.
const karpenter = { name: 'karpenter', leases: ['karpenter-leader-election'], external: true };
const flux = (name: string, kinds: string[], leaks: string[]): CatalogueEntry => ({
  name,
  finalizers: ['finalizers.fluxcd.io'],
  kinds,
  leases: [`${name}-leader-election`],
  leaks,
});

const operator = (name: string, finalizers: string[], leaks: string[]): CatalogueEntry => ({
  name,
  finalizers,
  leaks,
  namesVary: true,
});

/** The first entry that fits is the one. Entries that share a name are one controller. */
export const CATALOGUE: CatalogueEntry[] = [
  {
    ...loadBalancerController,
    finalizers: [
      'ingress.k8s.aws/resources',
      'group.ingress.k8s.aws/*',
      'service.k8s.aws/resources',
      'gateway.k8s.aws/alb',
      'gateway.k8s.aws/nlb',
    ],
    leaks: ['its load balancer or listener rules, target groups and security groups'],
    listedInCloud: true,
  },
  {
    ...loadBalancerController,
    finalizers: ['elbv2.k8s.aws/resources'],
    leaks: [
      "registered targets, if the target group stays, and rules on the nodes' security groups",
    ],
    guard: true,
  },
  { ...loadBalancerController, finalizers: ['gateway.k8s.aws/*'], guard: true },
  {
    ...loadBalancerController,
    finalizers: ['aga.k8s.aws/resources'],
    leaks: ['the Global Accelerator'],
  },
  {
    name: 'eks-auto-mode',
    finalizers: ['*.eks.amazonaws.com/*'],
    external: true,
    leaks: ['its load balancer, target groups and security groups'],
  },
  {
    name: 'eks-auto-mode',
    finalizers: ['eks.amazonaws.com/termination'],
    external: true,
    leaks: ['the instances that were launched from it'],
    guard: true,
  },
  {
    name: 'cloud-controller-manager',
    finalizers: ['service.kubernetes.io/load-balancer-cleanup'],
    workloads: ['*cloud-controller-manager'],
    leases: ['cloud-controller-manager'],
    external: true,
    leaks: ['its load balancer or frontend, with its public IP, target groups and security groups'],
    listedInCloud: true,
  },
  {
    ...gkeLoadBalancerController,
    finalizers: [
      'networking.gke.io/ingress-finalizer',
      'networking.gke.io/ingress-finalizer-V2',
      'gke.networking.io/l4-*',
    ],
    leaks: ['its forwarding rules, proxies, backend services, health checks and firewall rules'],
    listedInCloud: true,
  },
  {
    ...gkeLoadBalancerController,
    finalizers: ['networking.gke.io/neg-finalizer'],
    leaks: ['its network endpoint groups'],
    listedInCloud: true,
  },
  {
    name: 'gke-gateway-controller',
    finalizers: ['gateway.finalizer.networking.gke.io'],
    external: true,
    leaks: ['its load balancer'],
  },
  {
    name: 'argocd-applicationset-controller',
    finalizers: ['resources-finalizer.argocd.argoproj.io*'],
    kinds: ['ApplicationSet'],
    workloads: ['*-applicationset-controller'],
    leases: ['58ac56fa.applicationsets.argoproj.io'],
    externalIn: EKS_CLUSTER,
    leaks: [],
  },
  {
    ...argoCd,
    finalizers: ['resources-finalizer.argocd.argoproj.io*'],
    kinds: ['AppProject'],
    leaks: [],
    guard: true,
  },
  {
    ...argoCd,
    finalizers: ['resources-finalizer.argocd.argoproj.io*'],
    leaks: ['whatever it deployed outside the environment, possibly in another cluster'],
  },
  {
    ...argoCd,
    finalizers: [
      'pre-delete-finalizer.argocd.argoproj.io*',
      'post-delete-finalizer.argocd.argoproj.io*',
    ],
    leaks: ['whatever its delete hooks would have cleaned up, or the hook objects'],
  },
  { ...argoCd, finalizers: ['argocd.argoproj.io/hook-finalizer'], leaks: [] },
  {
    name: 'flux-operator',
    finalizers: ['fluxcd.controlplane.io/finalizer'],
    kinds: ['ResourceSet', 'ResourceSetInputProvider'],
    leases: ['flux-operator'],
    leaks: ['whatever it applied outside the environment'],
  },
  flux('kustomize-controller', ['Kustomization'], ['whatever it applied outside the environment']),
  flux(
    'helm-controller',
    ['HelmRelease'],
    ['whatever the release installed outside the environment'],
  ),
  {
    ...flux(
      'source-controller',
      ['GitRepository', 'OCIRepository', 'HelmRepository', 'HelmChart', 'Bucket'],
      ["an artifact in the controller's cache"],
    ),
    guard: true,
  },
  {
    name: 'cert-manager',
    finalizers: ['acme.cert-manager.io/finalizer', 'finalizer.acme.cert-manager.io'],
    workloads: ['*cert-manager', 'cert-manager-controller'],
    leases: ['cert-manager-controller'],
    leaks: ["the challenge's DNS-01 TXT record, if it has one"],
  },
  {
    ...crossplaneProvider,
    finalizers: ['finalizer.managedresource.crossplane.io'],
    leaks: ['the cloud resource that it manages, unless its deletion policy is Orphan'],
  },
  { ...crossplaneProvider, finalizers: ['in-use.crossplane.io'], leaks: [], guard: true },
  {
    name: 'crossplane',
    finalizers: ['*.apiextensions.crossplane.io', '*.pkg.crossplane.io'],
    leases: ['crossplane-leader-election-core'],
    leaks: ['for a claim, its composite and every cloud resource under that'],
  },
  { ...karpenter, finalizers: ['karpenter.sh/termination'], leaks: ['the running instance'] },
  {
    ...karpenter,
    finalizers: ['karpenter.k8s.aws/termination'],
    leaks: ['its launch templates, and possibly an instance profile'],
    guard: true,
  },
  {
    ...csiSidecar('csi-provisioner', '*-csi-*'),
    finalizers: ['external-provisioner.volume.kubernetes.io/finalizer'],
    leaks: ['the disk'],
    listedInCloud: true,
  },
  {
    ...csiSidecar('csi-provisioner', '*-csi-*'),
    finalizers: ['provisioner.storage.kubernetes.io/*-protection'],
    leaks: ['a clone or restore that is under way breaks'],
    guard: true,
  },
  {
    ...csiSidecar('csi-attacher', 'external-attacher-leader-*'),
    finalizers: ['external-attacher/*'],
    leaks: ["the disk's attachment to its node"],
  },
  {
    ...snapshotController,
    finalizers: ['snapshot.storage.kubernetes.io/*-bound-protection'],
    external: true,
    leaks: ['the cloud snapshot, and its VolumeSnapshotContent'],
  },
  {
    ...snapshotController,
    finalizers: ['snapshot.storage.kubernetes.io/*-protection'],
    external: true,
    leaks: [],
    guard: true,
  },
  {
    name: 'service-catalog',
    finalizers: ['kubernetes-incubator/service-catalog'],
    workloads: ['*catalog-controller-manager', 'service-catalog'],
    leases: ['service-catalog-controller-manager'],
    leaks: ['the service or the credentials that the broker made for it'],
  },
  {
    name: 'ack-controller',
    finalizers: ['finalizers.services.k8s.aws/FieldExport'],
    workloads: ['ack-*'],
    leases: ['ack-*.services.k8s.aws'],
    externalIn: EKS_CLUSTER,
    leaks: [],
  },
  {
    // One controller for each AWS service; `{1}` is what the first `*` matched.
    name: 'ack-{1}-controller',
    finalizers: ['finalizers.*.services.k8s.aws/*'],
    workloads: ['ack-{1}-*', '{1}-chart', '{1}-controller'],
    leases: ['ack-{1}.services.k8s.aws'],
    externalIn: EKS_CLUSTER,
    leaks: ['the AWS resource, unless its deletion policy is retain'],
  },
  {
    name: 'keda-operator',
    finalizers: ['finalizer.keda.sh'],
    leases: ['operator.keda.sh'],
    leaks: [],
  },
  {
    ...externalSecrets,
    finalizers: ['pushsecret.externalsecrets.io/finalizer'],
    leaks: ['the secret in the remote store'],
  },
  {
    ...externalSecrets,
    finalizers: ['secretstore.externalsecrets.io/finalizer'],
    leaks: [],
    guard: true,
  },
  {
    ...externalSecrets,
    finalizers: ['generatorstate.externalsecrets.io/finalizer'],
    leaks: ['the generated credential'],
  },
  { ...externalSecrets, finalizers: ['externalsecrets.external-secrets.io/*'], leaks: [] },
  {
    name: 'strimzi-topic-operator',
    finalizers: ['strimzi.io/topic-operator'],
    workloads: ['*entity-operator', '*topic-operator'],
    leaks: ['the topic and its data, if the brokers stay'],
  },
  {
    name: 'strimzi-cluster-operator',
    finalizers: ['strimzi.io/auto-rebalancing'],
    leases: ['strimzi-cluster-operator'],
    leaks: [],
  },
  {
    name: 'olm-operator',
    finalizers: ['operators.coreos.com/csv-cleanup'],
    leaks: ["the operator's ClusterRoles, their bindings and its webhook configurations"],
    guard: true,
  },
  {
    name: 'operator-controller',
    finalizers: ['olm.operatorframework.io/*'],
    workloads: ['operator-controller*', 'catalogd*'],
    leases: ['9c4404e7.operatorframework.io', 'catalogd-operator-lock'],
    leaks: ['its caches, and the objects that it installed'],
  },
  operator(
    'capi-controller-manager',
    [
      'cluster.cluster.x-k8s.io',
      'machine.cluster.x-k8s.io',
      'machinepool.cluster.x-k8s.io',
      'cluster.x-k8s.io/machine*',
    ],
    ["the workload cluster's machines and infrastructure that it had yet to delete"],
  ),
  operator(
    'capi-controller-manager',
    ['*.topology.cluster.x-k8s.io', 'addons.cluster.x-k8s.io'],
    ['the templates or ClusterResourceSetBindings that only it used'],
  ),
  operator(
    'capi-kubeadm-control-plane-controller-manager',
    ['kubeadm.controlplane.cluster.x-k8s.io'],
    ["the control plane's machines"],
  ),
  operator(
    'cnrm-controller-manager',
    ['cnrm.cloud.google.com/finalizer'],
    ['the Google Cloud resource, unless its deletion policy is abandon'],
  ),
  operator('cnrm-deletiondefender', ['cnrm.cloud.google.com/deletion-defender'], []),
  operator(
    'configconnector-operator',
    ['configconnector.cnrm.cloud.google.com/finalizer'],
    ["Config Connector's controllers and their RBAC"],
  ),
  operator(
    'azureserviceoperator-controller-manager',
    ['serviceoperator.azure.com/finalizer'],
    ['the Azure resource, unless its reconcile policy is skip or detach-on-delete'],
  ),
  operator('hnc-controller-manager', ['hnc.x-k8s.io'], ['the subnamespace and all that it holds']),
  operator('hnc-controller-manager', ['hnc.x-k8s.io/hasSubnamespace'], ['its subnamespaces']),
  operator(
    'capsule-controller-manager',
    ['controller.projectcapsule.dev/finalize', 'capsule.clastix.io/resources'],
    ["what it created or copied into the tenant's namespaces"],
  ),
  operator(
    'vcluster',
    ['vcluster.loft.sh/snapshot-controller', 'vcluster.loft.sh/restore-controller'],
    ['whatever an unfinished snapshot or restore has created'],
  ),
  // The Postgres primary removes these, and the operator does once the Cluster is going.
  operator(
    'cloudnative-pg',
    ['cnpg.io/delete*'],
    ['the object in Postgres, if its reclaim policy is delete and the Cluster stays'],
  ),
  operator('cloudnative-pg', ['cnpg.io/cleanupPlugin'], []),
];
