// Load balancers, hosted zones, functions, and what ECS and EKS run.
import type { Failure } from '@aws-sdk/client-ecs';
import { ELB_NOT_FOUND } from '../elbv2-tags.ts';
import { tagsFrom } from '../replies.ts';
import { byStatus, GONE, type Reader } from './reader.ts';

const balancing: Reader = {
  actions: ['elasticloadbalancing:DescribeTags'],
  notFound: [...ELB_NOT_FOUND, 'AccessPointNotFound'],
  async read({ arn, id }, { elb, elbv2 }, options) {
    // A classic balancer's ARN ends in its bare name.
    const { TagDescriptions: [found] = [] } = id.includes('/')
      ? await elbv2.describeTags({ ResourceArns: [arn] }, options)
      : await elb.describeTags({ LoadBalancerNames: [id] }, options);
    return { state: 'exists', tags: tagsFrom(found?.Tags) };
  },
};

/** ECS answers 200, and names what it could not describe. */
function missing([failure]: Failure[] = []) {
  if (failure && failure.reason !== 'MISSING') throw new Error(`ECS says: ${failure.reason}`);
  return GONE;
}

/** An ARN of the old format names no cluster, and in the wrong cluster everything is missing. */
const clusterIn = (id: string) => /^[^/]+(?=\/)/.exec(id)?.[0];

export const SERVICE_READERS: Record<string, Reader> = {
  'elasticloadbalancing:loadbalancer': balancing,
  'elasticloadbalancing:targetgroup': balancing,
  'elasticloadbalancing:listener': balancing,
  'elasticloadbalancing:listener-rule': balancing,
  'route53:hostedzone': {
    actions: ['route53:GetHostedZone'],
    notFound: ['NoSuchHostedZone'],
    async read({ id: Id }, { route53 }, options) {
      await route53.getHostedZone({ Id }, options);
      return { state: 'exists' };
    },
  },
  // GetFunction would also give away its code and its variables.
  'lambda:function': {
    actions: ['lambda:ListTags'],
    notFound: ['ResourceNotFound'],
    async read({ arn: Resource }, { lambda }, options) {
      const { Tags = {} } = await lambda.listTags({ Resource }, options);
      return { state: 'exists', tags: Tags };
    },
  },
  'eks:cluster': {
    actions: ['eks:DescribeCluster'],
    notFound: ['ResourceNotFound'],
    async read({ id: name }, { eks }, options) {
      const { cluster } = await eks.describeCluster({ name }, options);
      return { ...byStatus(cluster?.status), tags: cluster?.tags };
    },
  },
  'ecs:cluster': {
    actions: ['ecs:DescribeClusters'],
    notFound: ['ClusterNotFound'],
    async read({ arn }, { ecs }, options) {
      const { clusters, failures } = await ecs.describeClusters({ clusters: [arn] }, options);
      return clusters?.[0] ? byStatus(clusters[0].status) : missing(failures);
    },
  },
  'ecs:service': {
    actions: ['ecs:DescribeServices'],
    notFound: ['ClusterNotFound'],
    async read({ arn, id }, { ecs }, options) {
      const input = { cluster: clusterIn(id), services: [arn] };
      if (!input.cluster) return undefined;
      const { services, failures } = await ecs.describeServices(input, options);
      return services?.[0] ? byStatus(services[0].status) : missing(failures);
    },
  },
  'ecs:task': {
    actions: ['ecs:DescribeTasks'],
    notFound: ['ClusterNotFound'],
    async read({ arn, id }, { ecs }, options) {
      const input = { cluster: clusterIn(id), tasks: [arn] };
      if (!input.cluster) return undefined;
      const { tasks: [task] = [], failures } = await ecs.describeTasks(input, options);
      if (!task) return missing(failures);
      if (task.lastStatus === 'STOPPED') return { state: 'gone', detail: 'It has stopped.' };
      return { state: task.desiredStatus === 'STOPPED' ? 'deleting' : 'exists' };
    },
  },
  'ecs:task-definition': {
    actions: ['ecs:DescribeTaskDefinition'],
    notFound: [],
    async read({ arn }, { ecs }, options) {
      const { taskDefinition } = await ecs.describeTaskDefinition({ taskDefinition: arn }, options);
      const status = taskDefinition?.status;
      return status === 'ACTIVE'
        ? { state: 'exists' }
        : { state: 'gone', detail: `Its state is ${status}.` };
    },
  },
};
