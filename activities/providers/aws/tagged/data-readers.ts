// What stores or carries data. Only its description is read, never the data.
import { tagsFrom, unless } from '../replies.ts';
import { byStatus, GONE, type Reader } from './reader.ts';

/** Nothing can shorten the waiting period, so it does not count against the teardown. */
const SCHEDULED = { state: 'gone', detail: 'It is scheduled for deletion.' } as const;

export const DATA_READERS: Record<string, Reader> = {
  's3:bucket': {
    actions: ['s3:GetBucketTagging'],
    notFound: ['NoSuchBucket'],
    async read({ id: Bucket }, { s3 }, options) {
      const reply = await unless(['NoSuchTagSet'], s3.getBucketTagging({ Bucket }, options));
      return { state: 'exists', tags: tagsFrom(reply?.TagSet) };
    },
  },
  'sqs:queue': {
    actions: ['sqs:GetQueueUrl', 'sqs:ListQueueTags'],
    notFound: ['QueueDoesNotExist', 'AWS.SimpleQueueService.NonExistentQueue'],
    async read({ id: QueueName }, { sqs }, options) {
      const { QueueUrl } = await sqs.getQueueUrl({ QueueName }, options);
      const { Tags = {} } = await sqs.listQueueTags({ QueueUrl }, options);
      return { state: 'exists', tags: Tags };
    },
  },
  'sns:topic': {
    actions: ['sns:GetTopicAttributes', 'sns:ListTagsForResource'],
    notFound: ['NotFound', 'ResourceNotFound'],
    async read({ arn }, { sns }, options) {
      await sns.getTopicAttributes({ TopicArn: arn }, options);
      const { Tags } = await sns.listTagsForResource({ ResourceArn: arn }, options);
      return { state: 'exists', tags: tagsFrom(Tags) };
    },
  },
  'logs:log-group': {
    actions: ['logs:DescribeLogGroups'],
    notFound: [],
    async read({ id }, { logs }, options) {
      const name = id.replace(/:\*$/, '');
      // The reply is sorted by name, so an exact match is on its first page.
      const { logGroups } = await logs.describeLogGroups({ logGroupNamePrefix: name }, options);
      return logGroups?.some((it) => it.logGroupName === name) ? { state: 'exists' } : GONE;
    },
  },
  'elasticache:cluster': {
    actions: ['elasticache:DescribeCacheClusters'],
    notFound: ['CacheClusterNotFound', 'CacheClusterNotFoundFault'],
    async read({ id: CacheClusterId }, { elasticache }, options) {
      const reply = await elasticache.describeCacheClusters({ CacheClusterId }, options);
      const [found] = reply.CacheClusters ?? [];
      return found ? byStatus(found.CacheClusterStatus) : GONE;
    },
  },
  'elasticache:replicationgroup': {
    actions: ['elasticache:DescribeReplicationGroups'],
    notFound: ['ReplicationGroupNotFoundFault'],
    async read({ id: ReplicationGroupId }, { elasticache }, options) {
      const reply = await elasticache.describeReplicationGroups({ ReplicationGroupId }, options);
      const [found] = reply.ReplicationGroups ?? [];
      return found ? byStatus(found.Status) : GONE;
    },
  },
  'dynamodb:table': {
    actions: ['dynamodb:DescribeTable'],
    notFound: ['ResourceNotFound'],
    async read({ id }, { dynamodb }, options) {
      const [TableName] = id.split('/');
      return byStatus((await dynamodb.describeTable({ TableName }, options)).Table?.TableStatus);
    },
  },
  'rds:db': {
    actions: ['rds:DescribeDBInstances'],
    notFound: ['DBInstanceNotFound', 'DBInstanceNotFoundFault'],
    async read({ id: DBInstanceIdentifier }, { rds }, options) {
      const reply = await rds.describeDBInstances({ DBInstanceIdentifier }, options);
      const [found] = reply.DBInstances ?? [];
      return found ? byStatus(found.DBInstanceStatus, found.TagList) : GONE;
    },
  },
  'rds:cluster': {
    actions: ['rds:DescribeDBClusters'],
    notFound: ['DBClusterNotFoundFault'],
    async read({ id: DBClusterIdentifier }, { rds }, options) {
      const reply = await rds.describeDBClusters({ DBClusterIdentifier }, options);
      const [found] = reply.DBClusters ?? [];
      return found ? byStatus(found.Status, found.TagList) : GONE;
    },
  },
  'rds:snapshot': {
    actions: ['rds:DescribeDBSnapshots'],
    notFound: ['DBSnapshotNotFound', 'DBSnapshotNotFoundFault'],
    async read({ id: DBSnapshotIdentifier }, { rds }, options) {
      const reply = await rds.describeDBSnapshots({ DBSnapshotIdentifier }, options);
      const [found] = reply.DBSnapshots ?? [];
      return found ? byStatus(found.Status, found.TagList) : GONE;
    },
  },
  'rds:cluster-snapshot': {
    actions: ['rds:DescribeDBClusterSnapshots'],
    notFound: ['DBClusterSnapshotNotFoundFault'],
    async read({ id: DBClusterSnapshotIdentifier }, { rds }, options) {
      const reply = await rds.describeDBClusterSnapshots({ DBClusterSnapshotIdentifier }, options);
      const [found] = reply.DBClusterSnapshots ?? [];
      return found ? byStatus(found.Status, found.TagList) : GONE;
    },
  },
  'rds:subgrp': {
    actions: ['rds:DescribeDBSubnetGroups'],
    notFound: ['DBSubnetGroupNotFoundFault'],
    async read({ id: DBSubnetGroupName }, { rds }, options) {
      const reply = await rds.describeDBSubnetGroups({ DBSubnetGroupName }, options);
      return reply.DBSubnetGroups?.length ? { state: 'exists' } : GONE;
    },
  },
  'rds:pg': {
    actions: ['rds:DescribeDBParameterGroups'],
    notFound: ['DBParameterGroupNotFound', 'DBParameterGroupNotFoundFault'],
    async read({ id: DBParameterGroupName }, { rds }, options) {
      const reply = await rds.describeDBParameterGroups({ DBParameterGroupName }, options);
      return reply.DBParameterGroups?.length ? { state: 'exists' } : GONE;
    },
  },
  'kms:key': {
    actions: ['kms:DescribeKey'],
    notFound: ['NotFound'],
    async read({ arn: KeyId }, { kms }, options) {
      const { KeyMetadata } = await kms.describeKey({ KeyId }, options);
      return KeyMetadata?.KeyState?.endsWith('Deletion') ? SCHEDULED : { state: 'exists' };
    },
  },
  'secretsmanager:secret': {
    actions: ['secretsmanager:DescribeSecret'],
    notFound: ['ResourceNotFound'],
    async read({ arn: SecretId }, { secretsmanager }, options) {
      const { DeletedDate, Tags } = await secretsmanager.describeSecret({ SecretId }, options);
      return DeletedDate ? SCHEDULED : { state: 'exists', tags: tagsFrom(Tags) };
    },
  },
};
