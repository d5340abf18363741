// Reads the ownership tags of each controller. Names never prove anything.
import type { Tags } from '../../../../model/cloud/decision.ts';
import type { Named } from '../../../../model/resource.ts';

/** Whom a controller of this cluster made a resource for. */
export interface OwnerTags {
  /** One object, an IngressGroup, or neither when the stack tag cannot be read. */
  owner?: Named;
  group?: string;
  /** The tags that say so. */
  evidence: string;
  /** The tag's format is not documented, so it proves the cluster but not the owner. */
  unconfirmed?: boolean;
  /** On a group's target group: `<namespace>/<ingress>-<service>:<port>`. */
  resourceTag?: string;
}

const OWNED_BY = 'kubernetes.io/cluster/';
const CONTROLLER_CLUSTER = ['elbv2.k8s.aws/cluster', 'ingress.k8s.aws/cluster'];
const AUTO_MODE_CLUSTER = 'eks:eks-cluster-name';

const CONTROLLER_STACKS = {
  'ingress.k8s.aws': 'Ingress',
  'service.k8s.aws': 'Service',
  'gateway.k8s.aws.alb': 'Gateway',
  'gateway.k8s.aws.nlb': 'Gateway',
};
const AUTO_MODE_STACKS = {
  'ingress.eks.amazonaws.com': 'Ingress',
  'service.eks.amazonaws.com': 'Service',
};

export function ownerTagsOf(tags: Tags, clusterName: string): OwnerTags | undefined {
  const controllerKey = CONTROLLER_CLUSTER.find((key) => key in tags);
  if (controllerKey) {
    if (tags[controllerKey] !== clusterName) return undefined;
    const cluster = `${controllerKey}=${clusterName}`;
    return stackTagsOf(tags, CONTROLLER_STACKS, cluster) ?? versionOneTagsOf(tags, clusterName);
  }
  if (tags[AUTO_MODE_CLUSTER] === clusterName) {
    const ownerTags = stackTagsOf(tags, AUTO_MODE_STACKS, `${AUTO_MODE_CLUSTER}=${clusterName}`);
    if (ownerTags) return { ...ownerTags, unconfirmed: true };
  }
  const service = tags['kubernetes.io/service-name'] ?? '';
  const [owner, cluster] = [ownerFrom('Service', service), clusterTag(tags, clusterName)];
  if (!owner || !cluster) return undefined;
  return { owner, evidence: `${cluster} and kubernetes.io/service-name=${service}` };
}

function stackTagsOf(tags: Tags, stacks: Tags, cluster: string): OwnerTags | undefined {
  for (const [prefix, kind] of Object.entries(stacks)) {
    const stack = tags[`${prefix}/stack`];
    if (!stack) continue;
    return {
      owner: ownerFrom(kind, stack),
      group: kind === 'Ingress' && !stack.includes('/') ? stack : undefined,
      evidence: `${cluster} and ${prefix}/stack=${stack}`,
      resourceTag: tags[`${prefix}/resource`],
    };
  }
  return undefined;
}

function versionOneTagsOf(tags: Tags, clusterName: string): OwnerTags | undefined {
  const [namespace, name] = [tags['kubernetes.io/namespace'], tags['kubernetes.io/ingress-name']];
  if (tags['ingress.k8s.aws/cluster'] !== clusterName || !namespace || !name) return undefined;
  return {
    owner: { kind: 'Ingress', namespace, name },
    evidence: `ingress.k8s.aws/cluster=${clusterName}, kubernetes.io/namespace=${namespace} and kubernetes.io/ingress-name=${name}`,
  };
}

export function ownerFrom(kind: string, path: string): Named | undefined {
  const [namespace, name, ...rest] = path.split('/');
  return namespace && name && rest.length === 0 ? { kind, namespace, name } : undefined;
}

/** The cloud provider's cluster tag, as text, whether it says `owned` or `shared`. */
export function clusterTag(tags: Tags, clusterName: string): string | undefined {
  const value = tags[OWNED_BY + clusterName];
  if (value !== undefined) return `${OWNED_BY}${clusterName}=${value}`;
  return tags.KubernetesCluster === clusterName ? `KubernetesCluster=${clusterName}` : undefined;
}

/** Every cluster that the tags mention. */
export function clustersNamed(tags: Tags): string[] {
  const keys = [
    ...CONTROLLER_CLUSTER,
    AUTO_MODE_CLUSTER,
    'KubernetesCluster',
    'ebs.csi.aws.com/cluster-name',
    'cluster.k8s.amazonaws.com/name',
  ];
  const names = Object.entries(tags).map(([key, value]) => {
    if (key.startsWith(OWNED_BY)) return key.slice(OWNED_BY.length);
    return keys.includes(key) ? value : '';
  });
  return [...new Set(names.filter(Boolean))];
}

/** Why the tags say that a resource must outlive this cluster, if they do. */
export function outlivesCluster(tags: Tags, clusterName: string): string | undefined {
  const value = tags[OWNED_BY + clusterName];
  if (value !== undefined && value !== 'owned') {
    return `It is tagged ${OWNED_BY}${clusterName}=${value}, not owned.`;
  }
  const other = clustersNamed(tags).find((name) => name !== clusterName);
  return other && `Its tags also name the cluster ${other}.`;
}
