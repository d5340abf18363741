import { once } from 'node:events';
import { createServer } from 'node:http';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { ECS } from '@aws-sdk/client-ecs';
import { KMS } from '@aws-sdk/client-kms';
import { RDS } from '@aws-sdk/client-rds';
import { S3 } from '@aws-sdk/client-s3';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { tagList } from '../../../infra/lab/aws/clients.ts';
import { startAws } from '../../../infra/lab/aws/index.ts';
import { expectCompleted, names, useWorld } from '../../support/world.ts';

const IN_ACCOUNT = 'us-east-1:123456789012';
const QUICK = { finalizerTimeout: '1s' };
let aws, site, s3, sqs, client;
/** What the `after` hook does for each environment. */
const HOOKS = {
  '/pr-1': () => bucket('pr-1-backup', { environment: 'pr-1' }),
  '/proven': () => s3.deleteBucket({ Bucket: 'proven-uploads' }),
};
const hook = createServer(({ url }, response) => void HOOKS[url]().then(() => response.end()));
const world = useWorld(async () => {
  aws = await startAws();
  site = await aws.site('preview');
  const credentials = { accessKeyId: 'lab', secretAccessKey: 'lab' };
  client = (Client, region = 'us-east-1') =>
    new Client({ endpoint: aws.motoEndpoint, region, credentials });
  [s3, sqs] = [client(S3), client(SQS)];
  const cloud = { ...site.settings.cloud, environmentTag: 'environment' };
  await once(hook.listen(0, '127.0.0.1'), 'listening');
  const http = { url: `http://127.0.0.1:${hook.address().port}/{{name}}` };
  const hooks = [{ name: 'stack', when: 'after', match: 'pr*', http }];
  return { settings: { cloud }, config: { accounts: { dev: aws.account }, hooks } };
});
afterAll(() => {
  hook.close().closeAllConnections();
  return aws.stop();
});

async function bucket(Bucket, tags) {
  await s3.createBucket({ Bucket });
  await s3.putBucketTagging({ Bucket, Tagging: { TagSet: tagList(tags) } });
}

async function database(DBInstanceIdentifier, environment) {
  await client(RDS).createDBInstance({
    DBInstanceIdentifier,
    DBInstanceClass: 'db.t3.micro',
    Engine: 'postgres',
    Tags: tagList({ environment }),
  });
}

test.concurrent(
  'what carries the tag is planned, never deleted, and named at the end',
  async () => {
    await world.environment('pr-1');
    const tags = { environment: 'pr-1' };
    await Promise.all([
      bucket('pr-1-uploads', tags),
      bucket('pr-1-audit', { ...tags, 'unwind/retain': 'true' }),
      bucket('pr-10-uploads', { environment: 'pr-10' }),
      bucket('upper-case', { environment: 'PR-1' }),
      bucket('other-key', { Environment: 'pr-1' }),
      sqs.createQueue({ QueueName: 'pr-1-jobs', tags }),
      database('pr-1-db', 'pr-1'),
      client(SNS).createTopic({ Name: 'pr-1-events', Tags: tagList(tags) }),
      client(CloudWatchLogs).createLogGroup({ logGroupName: 'pr-1-web', tags }),
      client(DynamoDB).createTable({
        TableName: 'pr-1-carts',
        KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
        AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
        BillingMode: 'PAY_PER_REQUEST',
        Tags: tagList(tags),
      }),
    ]);
    const left = [
      'dynamodb:table/pr-1-carts',
      'logs:log-group/pr-1-web',
      'rds:db/pr-1-db',
      's3:bucket/pr-1-uploads',
      'sns:topic/pr-1-events',
      'sqs:queue/pr-1-jobs',
    ];

    const { code, stdout } = await world.server.cli(
      'down pr-1 -y --finalizer-timeout 1s'.split(' '),
    );

    expect(stdout).toMatch(/must be gone at the end\n(.+\n)*.*rds:db pr-1-db/);
    expect(stdout).toMatch(/incomplete .*\n7 resources tagged environment=pr-1 are left: /);
    expect(code).toBe(1);
    const receipt = await world.requester.receipt(/td-\w+/.exec(stdout)[0]);
    expect(names(receipt.leftBehind)).toEqual([...left, 's3:bucket/pr-1-backup'].sort());
    expect(names(receipt.kept)).toEqual(['s3:bucket/pr-1-audit']);
    expect(names(receipt.deleted)).toContain('Namespace/pr-1');
    await s3.headBucket({ Bucket: 'pr-1-uploads' });
    await world.expectBystander('pr-1');
  },
);

test.concurrent('stale entries do not make a teardown incomplete', async () => {
  const tags = { environment: 'stale' };
  const { ec2 } = aws.clients;
  const { Instances } = await ec2.runInstances({
    ImageId: 'ami-12345678',
    MinCount: 1,
    MaxCount: 1,
    TagSpecifications: [{ ResourceType: 'instance', Tags: tagList(tags) }],
  });
  await ec2.terminateInstances({ InstanceIds: [Instances[0].InstanceId] });
  const [kms, secrets, ecs] = [client(KMS), client(SecretsManager), client(ECS)];
  const { KeyMetadata } = await kms.createKey({
    Tags: [{ TagKey: 'environment', TagValue: 'stale' }],
  });
  await kms.scheduleKeyDeletion({ KeyId: KeyMetadata.KeyId, PendingWindowInDays: 7 });
  await secrets.createSecret({ Name: 'stale', SecretString: 'x', Tags: tagList(tags) });
  await secrets.deleteSecret({ SecretId: 'stale' });
  await ecs.registerTaskDefinition({
    family: 'stale',
    containerDefinitions: [{ name: 'web', image: 'web', memory: 128 }],
    tags: [{ key: 'environment', value: 'stale' }],
  });
  await ecs.deregisterTaskDefinition({ taskDefinition: 'stale:1' });
  await bucket('retagged', { environment: 'another' });
  for (const arn of [
    's3:::deleted',
    's3:::retagged',
    'route53:::hostedzone/Z0DELETED',
    `sqs:${IN_ACCOUNT}:deleted`,
    `sns:${IN_ACCOUNT}:deleted`,
    `lambda:${IN_ACCOUNT}:function:deleted`,
    `logs:${IN_ACCOUNT}:log-group:pr-1`,
    ...['cluster', 'replicationgroup'].map((it) => `elasticache:${IN_ACCOUNT}:${it}:gone`),
    `dynamodb:${IN_ACCOUNT}:table/deleted`,
    `eks:${IN_ACCOUNT}:cluster/deleted`,
    ...['db', 'cluster', 'snapshot', 'cluster-snapshot', 'subgrp', 'pg'].map(
      (it) => `rds:${IN_ACCOUNT}:${it}:gone`,
    ),
    ...['cluster/gone', 'service/gone/web'].map((it) => `ecs:${IN_ACCOUNT}:${it}`),
    ...['loadbalancer/gone', 'loadbalancer/app/gone/1', 'targetgroup/gone/1'].map(
      (it) => `elasticloadbalancing:${IN_ACCOUNT}:${it}`,
    ),
    ...[
      'volume/vol',
      'snapshot/snap',
      'image/ami',
      'natgateway/nat',
      'network-interface/eni',
      'security-group/sg',
      'subnet/subnet',
      'vpc/vpc',
      'vpc-endpoint/vpce',
    ].map((it) => `ec2:${IN_ACCOUNT}:${it}-0123456789abcdef0`),
  ])
    aws.staleTag(`arn:aws:${arn}`, tags);

  expectCompleted(await world.run('stale', QUICK));
});

test.concurrent(
  'what goes on other proof is listed once, and what a hook deletes is gone',
  async () => {
    await world.environment('proven');
    const [ours, theirs] = [
      await site.ingress('proven', 'web'),
      await site.ingress('proven2', 'web'),
    ];
    const { steps } = await world.plan('proven');
    const idOf = (kind) => steps.find(({ target }) => target.kind === kind).target.cloudId;
    const Tags = tagList({ environment: 'proven' });
    await aws.clients.elbv2.addTags({ ResourceArns: [idOf('LoadBalancer')], Tags });
    await aws.clients.ec2.createTags({ Resources: [idOf('SecurityGroup')], Tags });
    aws.staleTag(idOf('LoadBalancer'), { environment: 'proven' });

    await bucket('proven-uploads', { environment: 'proven' });
    aws.staleTag('arn:aws:s3:::proven-uploads', { environment: 'proven' });

    const run = await world.run('proven');

    await world.expectGone(run);
    const { taggedGone } = await world.requester.receipt(run.id);
    expect(names(taggedGone)).toEqual(['s3:bucket/proven-uploads']);
    expect(await ours.existing()).not.toEqual(ours.all);
    expect(await theirs.existing()).toEqual(theirs.all);
  },
);

describe('when the listing fails', () => {
  test('a denial never reads as empty', async () => {
    const denial = { code: 'AccessDeniedException' };
    const fault = aws.inject({ action: 'GetResources', with: denial, times: Infinity });
    const { notChecked } = await world.plan('denied');
    const run = await world.run('denied');
    fault.remove();

    expect(notChecked.join()).toMatch(/What is tagged environment=denied: .*AccessDenied/);
    expect(`${run.state}: ${run.message}`).toMatch(
      /^incomplete: Unwind cannot tell what is tagged environment=denied: AWS GetResources .*Injected/,
    );
  });

  test('a last listing that fails is shown and repeated, and does not complete', async () => {
    const drop = aws.staleTag(`arn:aws:kinesis:${IN_ACCOUNT}:stream/late`, {
      environment: 'failing',
    });
    const id = await world.begin('failing');
    await world.until(id, ({ message }) => message.startsWith('Waiting for kinesis:stream late'));

    const failure = { code: 'InvalidParameterException' };
    const fault = aws.inject({ action: 'GetResources', with: failure, times: Infinity });
    drop();
    await world.until(id, ({ message }) =>
      message.startsWith('Waiting to try again: AWS GetResources'),
    );
    fault.remove();

    expectCompleted(await world.ended(id));
    expect(await world.requester.receipt(id)).toMatchObject({
      taggedGone: [],
      notChecked: expect.arrayContaining([expect.stringMatching(/stream late is gone: it is no/)]),
    });
  });
});
