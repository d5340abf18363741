// Databases, buckets, queues, keys and secrets. Only their descriptions are read, never their data.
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
