// Two objects that stand for one disk, bucket or topic.
import { deployment, manifest, namespace, service } from '../../../infra/lab/manifests.ts';
import {
  disk,
  expectAsks,
  expectGoesAhead,
  judge,
  object,
  PROTECT,
  RETAIN,
} from '../../support/evidence.ts';
import { answered, HELD } from '../../support/planning.ts';

describe('two volumes with one handle', () => {
  const ours = disk('pr-1/data');

  test.each(['Delete', 'Retain'])('ask, when the other has the policy %s', (policy) => {
    const result = judge([...ours, ...disk('shop/data', policy)]);
    expectAsks(result, 'delete-shared', 'disk vol-1, which PersistentVolume pv-shop-data');
    expect(result.kept).toHaveProperty(['PersistentVolume pv-shop-data']);
  });

  test('ask, when the other is an in-tree volume or was released', () => {
    const spec = { awsElasticBlockStore: { volumeID: 'aws://eu-west-1a/vol-1' } };
    const old = manifest('v1', 'PersistentVolume', 'old', { spec });
    expectAsks(judge([...ours, old]), 'delete-shared', 'PersistentVolume old');
  });

  test("ask, when the other is the environment's own and is retained", () => {
    expectAsks(judge([...ours, ...disk('pr-1/copy', 'Retain')]), 'delete-shared', 'pv-pr-1-copy');
  });

  test.each([
    ['volume is protected', disk('shop/data', 'Delete', 'vol-1', PROTECT)],
    ['volume is retained', disk('shop/data', 'Delete', 'vol-1', RETAIN)],
    ['namespace is protected', [namespace('shop', PROTECT), ...disk('shop/data')]],
  ])('refuse, when the other %s', (_, theirs) => {
    expect(judge([...ours, ...theirs]).refusals).toEqual([expect.stringContaining('unwind/')]);
  });

  test.each([
    ['the handles differ', [...ours, ...disk('shop/data', 'Delete', 'vol-12')]],
    ['ours is retained', [...disk('pr-1/data', 'Retain'), ...disk('shop/data')]],
    ['both are ours', [...ours, ...disk('pr-1/copy')]],
  ])('go ahead when %s', (_, manifests) => expectGoesAhead(judge(manifests)));

  test('go after an approval, which does not cover a third', () => {
    const pair = [...ours, ...disk('shop/data')];
    const asked = [answered(judge(pair).asks[0], 'approved')];
    expectGoesAhead(judge(pair, { asked }));
    expectAsks(judge([...pair, ...disk('shop/more')], { asked }), 'delete-shared', 'pv-shop-more');
  });

  test('stay after a denial, with everything else', () => {
    const pair = [...ours, ...disk('shop/data')];
    const asked = [answered(judge(pair).asks[0], 'denied')];
    expect(judge(pair, { asked })).toMatchObject({ asks: [], writes: [] });
  });
});

const ARN = 'arn:aws:s3:::assets';
const named = (name) => ({ annotations: { 'crossplane.io/external-name': name } });
const cluster = { labels: { 'strimzi.io/cluster': 'main' } };
const remote = { data: [{ match: { remoteRef: { remoteKey: 'db/password' } } }] };

/** The operator, its object, and the metadata or spec with which it leaves the resource. */
const OPERATORS = [
  [
    'Crossplane',
    ['s3.aws.m.upbound.io/v1', 'Bucket', named('assets'), {}],
    [{}, { managementPolicies: ['Observe'] }],
  ],
  [
    'ACK',
    ['s3.services.k8s.aws/v1', 'Bucket', {}, { status: { ackResourceMetadata: { arn: ARN } } }],
    [{ 'services.k8s.aws/deletion-policy': 'retain' }],
  ],
  [
    'Config Connector',
    [
      'storage.cnrm.cloud.google.com/v1',
      'StorageBucket',
      { annotations: { 'cnrm.cloud.google.com/project-id': 'acme' } },
      { spec: { resourceID: 'assets' } },
    ],
    [{ 'cnrm.cloud.google.com/deletion-policy': 'abandon' }],
  ],
  [
    'Azure Service Operator',
    [
      'resources.azure.com/v1',
      'ResourceGroup',
      {},
      { status: { id: '/subscriptions/1/resourceGroups/Shared' } },
    ],
    [{ 'serviceoperator.azure.com/reconcile-policy': 'detach-on-delete' }],
  ],
  [
    'Cluster API',
    [
      'infrastructure.cluster.x-k8s.io/v1',
      'AWSCluster',
      { labels: { 'cluster.x-k8s.io/cluster-name': 'demo' } },
      { spec: { region: 'eu-west-1' } },
    ],
    [{ 'cluster.x-k8s.io/managed-by': 'terraform' }],
  ],
  [
    'Strimzi',
    ['kafka.strimzi.io/v1', 'KafkaTopic', cluster, { spec: { topicName: 'orders' } }],
    [{ 'strimzi.io/managed': 'false' }],
  ],
  [
    'External Secrets',
    ['external-secrets.io/v1', 'PushSecret', {}, { spec: { ...remote, deletionPolicy: 'Delete' } }],
    [{}, { deletionPolicy: 'None' }],
  ],
  [
    'RabbitMQ',
    [
      'rabbitmq.com/v1',
      'Queue',
      {},
      { spec: { name: 'jobs', rabbitmqClusterReference: { name: 'mq', namespace: 'infra' } } },
    ],
    [{}, { deletionPolicy: 'retain' }],
  ],
  [
    'an operator that no table knows',
    ['example.com/v1', 'Bucket', {}, { spec: { bucketName: 'assets' } }],
    [{}, { deletionPolicy: 'Orphan' }],
  ],
];

describe.each(OPERATORS)(
  'with %s',
  (_, [apiVersion, kind, metadata, body], [annotations, spec]) => {
    const theirs = object(apiVersion, kind, 'shop/theirs', { ...HELD, ...metadata }, body);

    test('a resource that a neighbour manages too is asked about', () => {
      const ours = object(apiVersion, kind, 'pr-1/ours', { ...HELD, ...metadata }, body);
      expectAsks(judge([ours, theirs]), 'delete-shared', `${kind} shop/theirs also depends on`);
      expectGoesAhead(judge([ours]));
    });

    test('an object that leaves its resource behind just goes', () => {
      const merged = {
        ...HELD,
        ...metadata,
        annotations: { ...metadata.annotations, ...annotations },
      };
      const ours = object(apiVersion, kind, 'pr-1/ours', merged, {
        ...body,
        spec: { ...body.spec, ...spec },
      });
      expectGoesAhead(judge([ours, theirs]));
    });
  },
);

const both = (make) => ['pr-1', 'shop'].flatMap(make);

test.each([
  [
    'each has a Kafka of its own',
    (home) => [
      object('kafka.strimzi.io/v1', 'Kafka', `${home}/main`),
      object('kafka.strimzi.io/v1', 'KafkaTopic', `${home}/orders`, { ...HELD, ...cluster }),
    ],
  ],
  [
    'each names a server in its own namespace',
    (home) => [
      service(`${home}/pg`, { uid: `pg ${home}` }),
      object('example.com/v1', 'Database', `${home}/app`, HELD, {
        spec: { databaseName: 'app', host: 'pg' },
      }),
    ],
  ],
  [
    'each runs its own operator',
    (home) => [
      deployment(`${home}/database-operator`, { uid: `operator ${home}` }),
      object('example.com/v1', 'Database', `${home}/app`, HELD, { spec: { databaseName: 'app' } }),
    ],
  ],
  [
    'they are in different regions',
    (home) =>
      object(
        'rds.aws.m.upbound.io/v1',
        'Instance',
        `${home}/db`,
        { ...HELD, ...named('db') },
        {
          spec: { forProvider: { region: home } },
        },
      ),
  ],
  [
    'their ARNs differ',
    (home) =>
      object('sqs.services.k8s.aws/v1', 'Queue', `${home}/jobs`, HELD, {
        spec: { queueName: 'jobs' },
        status: { ackResourceMetadata: { arn: `arn:aws:sqs:eu-west-1:${home}:jobs` } },
      }),
  ],
  [
    'their namespaces stand for different Google Cloud projects',
    (home) => object('pubsub.cnrm.cloud.google.com/v1', 'PubSubTopic', `${home}/events`, HELD),
  ],
  [
    'they only share a role',
    (home) =>
      object('example.com/v1', 'Function', `${home}/f`, HELD, {
        spec: { roleArn: 'arn:aws:iam::1:role/x' },
        status: { roleArn: 'arn:aws:iam::1:role/x' },
      }),
  ],
])('two previews with objects of one name need nobody when %s', (_, make) => {
  expectGoesAhead(judge(both(make)));
});

describe('one id in the hands of different operators', () => {
  const ack = object('s3.services.k8s.aws/v1', 'Bucket', 'pr-1/assets', HELD, {
    status: { ackResourceMetadata: { arn: ARN } },
  });

  test('is one resource', () => {
    const theirs = object('s3.aws.upbound.io/v1', 'Bucket', 'assets', named('assets'), {
      status: { atProvider: { arn: ARN } },
    });
    expectAsks(judge([ack, theirs]), 'delete-shared', ARN);
  });

  test("is in use when a neighbour's spec names it", () => {
    const theirs = object('example.com/v1', 'Stream', 'shop/logs', {}, { spec: { sink: ARN } });
    expectAsks(judge([ack, theirs]), 'delete-shared', 'Stream shop/logs uses Bucket pr-1/assets');
  });

  test('takes along what Azure keeps inside it', () => {
    const group = '/subscriptions/1/resourceGroups/pr-1';
    const azure = (kind, path, id) =>
      object('x.azure.com/v1', kind, path, HELD, { status: { id } });
    const ours = azure('ResourceGroup', 'pr-1/rg', group);
    const vault = (parent) => azure('Vault', 'shop/keys', `${parent}/providers/KeyVault/vaults/k`);
    expectAsks(judge([ours, vault(group.toUpperCase())]), 'delete-shared', 'Vault shop/keys');
    expectGoesAhead(judge([ours, vault(`${group}2`)]));
  });
});

test("a pushed secret that a neighbour's ExternalSecret reads is asked about", () => {
  const push = object('external-secrets.io/v1', 'PushSecret', 'pr-1/push', HELD, {
    spec: { ...remote, deletionPolicy: 'Delete' },
  });
  const pull = object(
    'external-secrets.io/v1',
    'ExternalSecret',
    'shop/pull',
    {},
    {
      spec: { data: [{ remoteRef: { key: 'db/password' } }] },
    },
  );
  expectAsks(judge([push, pull]), 'delete-shared', 'remote secret db/password');
});

test("Crossplane's explicit Delete outweighs Orphan, and an orphaned resource is mentioned", () => {
  const bucket = (path, spec) =>
    object('s3.aws.m.upbound.io/v1', 'Bucket', path, { ...HELD, ...named('assets') }, { spec });
  const run = (spec) => judge([bucket('pr-1/b', spec), bucket('shop/b', {})]);
  expectAsks(
    run({ deletionPolicy: 'Orphan', managementPolicies: ['Delete'] }),
    'delete-shared',
    '',
  );
  expect(
    run({ deletionPolicy: 'Orphan', managementPolicies: ['*'] }).situation.plan.caveats,
  ).toEqual([expect.stringContaining('cloud resource assets of Bucket pr-1/b')]);
});

test("a namespace's annotation is the default policy for ACK", () => {
  const bucket = (path) =>
    object('s3.services.k8s.aws/v1', 'Bucket', path, HELD, { spec: { name: 'assets' } });
  const home = namespace('pr-1', {
    annotations: { 's3.services.k8s.aws/deletion-policy': 'retain' },
  });
  expectAsks(judge([bucket('pr-1/b'), bucket('shop/b')]), 'delete-shared', 'assets');
  expectGoesAhead(judge([home, bucket('pr-1/b'), bucket('shop/b')]));
});
