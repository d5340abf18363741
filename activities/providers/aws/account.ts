import { paginateListClusters } from '@aws-sdk/client-eks';
import type { CloudAccount } from '../provider.ts';
import { openSession, type Aws } from './connection.ts';
import { clustersNamed } from './ownership/tags.ts';
import { collect } from './replies.ts';
import { readClassicBalancers } from './resources/classic-load-balancer.ts';
import { readCluster } from './resources/cluster.ts';
import { readBalancers } from './resources/load-balancer.ts';
import { readSecurityGroups } from './resources/security-group.ts';
import { readTargetGroups } from './resources/target-group.ts';
import { readVolumes, VOLUME_NAME_TAGS } from './resources/volume.ts';

export function awsAccount(aws: Aws): CloudAccount {
  return {
    verify: (signal) => aws.verify(signal),
    async managedClusters(signal) {
      const session = await openSession(aws, signal);
      const pages = paginateListClusters({ client: aws.eks }, {}, session.options);
      const names = await collect(pages, (page) => page.clusters);
      const clusters = await Promise.all(names.map((name) => readCluster(session, name)));
      return clusters
        .filter((cluster) => cluster !== undefined)
        .map(({ name, createdAt, tags }) => ({ name, createdAt, tags }));
    },
    async taggedClusterNames(signal) {
      const session = await openSession(aws, signal);
      const lists = await Promise.all([
        readBalancers(session),
        readClassicBalancers(session),
        readTargetGroups(session),
        readSecurityGroups(session),
        readVolumes(session, 'tag-key', VOLUME_NAME_TAGS),
      ]);
      return [...new Set(lists.flat().flatMap(({ tags }) => clustersNamed(tags)))].sort();
    },
    async tagCluster({ name, createdAt }, tags, signal) {
      const session = await openSession(aws, signal);
      const cluster = await readCluster(session, name);
      if (!cluster || (createdAt && cluster.createdAt !== createdAt)) {
        throw new Error(`The cluster ${name} is gone, or was replaced`);
      }
      await aws.eks.tagResource({ resourceArn: cluster.id, tags }, session.options);
    },
  };
}
