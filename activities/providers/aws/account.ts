import type { ManagedClusterService } from '../provider.ts';
import { verifiedCall } from './call.ts';
import type { Aws } from './connection.ts';
import { managedCluster } from './managed-cluster.ts';
import { clustersNamed } from './ownership/tags.ts';
import { collect } from './replies.ts';
import { readClassicBalancers } from './resources/classic-load-balancer.ts';
import { readCluster } from './resources/cluster.ts';
import { readBalancers } from './resources/load-balancer.ts';
import { readSecurityGroups } from './resources/security-group.ts';
import { readTargetGroups } from './resources/target-group.ts';
import { readVolumes, VOLUME_NAME_TAGS } from './resources/volume.ts';

export const managedClusters: ManagedClusterService<Aws> = {
  kind: 'eks',
  permissions: [
    { policy: 'plan', actions: ['eks:ListClusters', 'ec2:DescribeVpcs'] },
    { policy: 'plan', actions: ['eks:DescribeCluster'], on: ['eks:cluster/*'] },
    { policy: 'clusters', actions: ['eks:TagResource'], on: ['eks:cluster/CLUSTER_PREFIX*'] },
  ],
  open: managedCluster,

  async list(aws, signal) {
    const session = await verifiedCall(aws, signal);
    const pages = aws.sdk.eks.paginateListClusters({ client: aws.eks }, {}, session.options);
    const names = await collect(pages, (page) => page.clusters);
    const clusters = await Promise.all(names.map((name) => readCluster(session, name)));
    return clusters
      .filter((cluster) => cluster !== undefined)
      .map(({ name, createdAt, tags }) => ({ name, createdAt, tags }));
  },

  async taggedNames(aws, signal) {
    const session = await verifiedCall(aws, signal);
    const lists = await Promise.all([
      readBalancers(session),
      readClassicBalancers(session),
      readTargetGroups(session),
      readSecurityGroups(session),
      readVolumes(session, 'tag-key', VOLUME_NAME_TAGS),
    ]);
    return [...new Set(lists.flat().flatMap(({ tags }) => clustersNamed(tags)))].sort();
  },

  async tag(aws, { name, createdAt }, tags, signal) {
    const session = await verifiedCall(aws, signal);
    const cluster = await readCluster(session, name);
    if (!cluster || (createdAt && cluster.createdAt !== createdAt)) {
      throw new Error(`The cluster ${name} is gone, or was replaced`);
    }
    await aws.eks.tagResource({ resourceArn: cluster.id, tags }, session.options);
  },

  /** An EKS endpoint names its region and its cluster, so a config that mixes two up can be caught. */
  isOtherServer(server, status) {
    const [, region] = /\.([a-z0-9-]+)\.eks\.amazonaws\.com(\.cn)?$/i.exec(server) ?? [];
    if (!region) return false;
    const own = (status.state === 'exists' && status.server) || server;
    return (
      !status.cloudId.includes(`:eks:${region}:`) || own.toLowerCase() !== server.toLowerCase()
    );
  },
};
