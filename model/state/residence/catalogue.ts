// The types that are clusters, or that live in one, as Pulumi and Terraform name them.
import { attribute } from '../attributes.ts';
import type { Entry } from '../state.ts';

const words = (text: string) => new Set(text.trim().split(/\s+/));

const EKS_CLUSTERS = words(`
  aws:eks/cluster:Cluster  aws-native:eks:Cluster  aws_eks_cluster  awscc_eks_cluster
  aws_eks_cluster_auth
`);

const OTHER_CLUSTERS = words(`
  azure:containerservice/kubernetesCluster:KubernetesCluster  azurerm_kubernetes_cluster
  azure-native:containerservice:ManagedCluster
  gcp:container/cluster:Cluster  google_container_cluster
  digitalocean:index/kubernetesCluster:KubernetesCluster  digitalocean_kubernetes_cluster
  kind_cluster
`);

/** These name their cluster in `clusterName`, and EKS keeps none of them without it. */
const EKS_PARTS = words(`
  aws:eks/nodeGroup:NodeGroup  aws-native:eks:Nodegroup  aws_eks_node_group
  aws:eks/addon:Addon  aws-native:eks:Addon  aws_eks_addon
  aws:eks/fargateProfile:FargateProfile  aws-native:eks:FargateProfile  aws_eks_fargate_profile
  aws:eks/accessEntry:AccessEntry  aws-native:eks:AccessEntry  aws_eks_access_entry
  aws:eks/accessPolicyAssociation:AccessPolicyAssociation  aws_eks_access_policy_association
  aws:eks/podIdentityAssociation:PodIdentityAssociation  aws_eks_pod_identity_association
  aws-native:eks:PodIdentityAssociation
  aws:eks/identityProviderConfig:IdentityProviderConfig  aws_eks_identity_provider_config
  aws-native:eks:IdentityProviderConfig
  aws:eks/capability:Capability  aws-native:eks:Capability  aws_eks_capability  awscc_eks_capability
  awscc_eks_nodegroup  awscc_eks_addon  awscc_eks_fargate_profile  awscc_eks_access_entry
  awscc_eks_pod_identity_association  awscc_eks_identity_provider_config
`);

const EKS_TYPE = /^(aws(cc)?_eks_|aws:eks\/|aws-native:eks:)/;

/** In Azure and Google Cloud, a part's id is its cluster's id and then one of these. */
const PART_OF_ID =
  /\/(agentPools|nodePools|maintenanceConfigurations|trustedAccessRoleBindings|providers\/Microsoft\.KubernetesConfiguration)\//i;

const KUBERNETES_PROVIDERS = words(`
  provider:kubernetes  provider:helm  provider:kubectl  provider:kustomization
`);

/** These work through a cluster, but what they manage need not be in it. */
const CLUSTER_TOOLS = words(`
  provider:argocd  provider:flux  provider:helmfile  provider:carvel  provider:k8s
  provider:kubernetes-alpha
`);

/** Azure Native puts an API version in a type's module. */
function typeOf({ type }: Entry): string {
  return type.startsWith('azure-native:') ? type.replace(/\/v\w+:/, ':') : type;
}

export const isEksCluster = (entry: Entry) => EKS_CLUSTERS.has(entry.type);
export const isEksPart = (entry: Entry) => EKS_PARTS.has(entry.type);
export const isEksType = (entry: Entry) => EKS_TYPE.test(entry.type);
export const isClusterTool = (entry: Entry) => CLUSTER_TOOLS.has(entry.type);
export const isCluster = (entry: Entry) => isEksCluster(entry) || OTHER_CLUSTERS.has(typeOf(entry));

/** Credentials for a cluster, which have little use but in a provider's configuration. */
export const isClusterToken = ({ type }: Entry) => type === 'aws_eks_cluster_auth';

/** A component that is known by the name of the one cluster among its children. */
export const isClusterComponent = ({ type }: Entry) => type === 'eks:index:Cluster';

/** A Helm chart or a set of manifests, whose children are its objects. */
export const isObjectComponent = ({ role, type }: Entry) =>
  role === 'component' && type.startsWith('kubernetes:');

/** Whether it talks to a cluster. `VpcCni` applies a manifest with a kubeconfig of its own. */
export const isConnection = (entry: Entry) =>
  (KUBERNETES_PROVIDERS.has(entry.type) && !attribute(entry, 'renderYamlToDirectory')) ||
  entry.type === 'eks:index:VpcCni';

/** A Kubernetes object or a Helm release. */
export const isKubernetesObject = ({ provider, type, role }: Entry) =>
  provider
    ? KUBERNETES_PROVIDERS.has(provider.type)
    : role === 'resource' && type.startsWith('kubernetes:');

export const isNamespace = ({ type }: Entry) =>
  type === 'kubernetes:core/v1:Namespace' || /^kubernetes_namespace(_v1)?$/.test(type);

/** The id of the AKS or GKE cluster of which this is a part, in lower case. */
export function owningClusterId(entry: Entry): string | undefined {
  if (!/^(azure|gcp|google)/.test(entry.type)) return undefined;
  const id = attribute(entry, 'id') ?? '';
  const end = id.search(PART_OF_ID);
  return end > 0 ? id.slice(0, end).toLowerCase() : undefined;
}
