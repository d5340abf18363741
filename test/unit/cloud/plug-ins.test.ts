// The recipes for a new provider and a new resource type, followed to the letter.
import { execFileSync } from 'node:child_process';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { examineAccount } from '../../../activities/doctor/cloud.ts';
import { aws } from '../../../activities/providers/aws/index.ts';
import { finding, unlessKept } from '../../../activities/providers/aws/ownership/decision.ts';
import { ifUnchanged, listedItem } from '../../../activities/providers/aws/resource-type.ts';
import { createClouds } from '../../../activities/providers/clouds.ts';
import { PROVIDERS } from '../../../activities/providers/index.ts';
import { permissionsOf } from '../../../activities/providers/lookup.ts';
import { projectRoot } from '../../../infra/lab/process.ts';
import { coversNamespace } from '../../../model/cloud/scope.ts';
import { configSchema } from '../../../model/config/config.ts';
import { check } from '../../../model/input/check.ts';
import { settingsFor } from '../../../model/policy.ts';
import { Resource } from '../../../model/resource.ts';
import { emptyInventory, item } from '../../support/aws-inventory.ts';
import { exposure, scopeOf } from '../../support/exposures.ts';

const { signal } = new AbortController();
const names = (resources) => resources.map(({ name }) => name).sort();

/** Removes what has nothing to wait for, and then asks by id for all that was found. */
async function tearDown(cloud, scope) {
  const before = await cloud.observe(scope, signal);
  const ready = before.findings.filter(({ decision, after }) => decision === 'delete' && !after[0]);
  for (const each of ready) await before.apply(each, signal);
  const tracked = before.findings.map(({ resource }) => Resource.parse(resource));
  const { absent } = await cloud.observe({ ...scope, tracked }, signal);
  return names(tracked.filter(({ uid }) => absent.has(uid)));
}

describe('a provider that offers only DNS', () => {
  const record = (name, type, value) => ({
    resource: {
      system: 'tinydns',
      kind: 'DnsRecord',
      name: `${name} ${type}`,
      uid: `${name}/${type}`,
      account: 'names',
    },
    zone: 'example.com',
    name,
    type,
    values: [value],
    alias: false,
    raw: {},
  });
  const published = (namespace) => [
    record(`${namespace}.example.com`, 'A', '198.18.0.1'),
    record(
      `a-${namespace}.example.com`,
      'TXT',
      `heritage=external-dns,external-dns/owner=preview,external-dns/resource=ingress/${namespace}/web`,
    ),
  ];
  const zone = new Set([...published('pr-1'), ...published('pr-12')]);
  const tinydns = {
    id: 'tinydns',
    settings: { account: z.strictObject({ provider: z.literal('tinydns'), token: z.string() }) },
    connect: async () => zone,
    verify: async () => {},
    checks: [
      { name: 'quota', fix: 'Buy more.', run: () => Promise.reject(new Error('It is full.')) },
    ],
    dns: {
      open: (records) => ({
        list: async () => [...records],
        remove: async (batch) => (batch.forEach((each) => records.delete(each)), 'done'),
        create: async (each) => (records.add(each), 'created'),
      }),
    },
  };
  const providers = [...PROVIDERS, tinydns];
  const configWith = (cluster, account = {}) =>
    check(configSchema(providers), {
      accounts: { names: { provider: 'tinydns', token: 'secret', ...account } },
      clusters: { preview: { inCluster: true, ...cluster } },
    });

  test("removes the environment's records by the shared rules, and leaves its neighbour's", async () => {
    const config = configWith({
      dns: { account: 'names', ownerId: 'preview', zones: ['example.com'] },
    });
    const clouds = createClouds(config.accounts, providers);
    const exposures = [exposure('goes', 'Ingress pr-1/web', { hostnames: ['pr-1.example.com'] })];

    const gone = await tearDown(
      await clouds.forCluster(config.clusters.preview),
      scopeOf(['pr-1'], { exposures }),
    );

    expect(gone).toEqual(['a-pr-1.example.com TXT', 'pr-1.example.com A']);
    expect(names([...zone])).toEqual(['a-pr-12.example.com', 'pr-12.example.com']);
    expect(await (await clouds.account('names')).taggedClusterNames(signal)).toEqual([]);
  });

  test('adds its own checks to doctor', async () => {
    const { accounts } = configWith({});
    expect(
      await examineAccount('names', accounts.names, createClouds(accounts, providers)),
    ).toMatchObject([
      { check: 'credentials', status: 'ok' },
      { check: 'quota', status: 'failed', detail: 'It is full.', fix: 'Buy more.' },
      { check: 'write permissions' },
    ]);
  });

  test('has its settings checked, and cannot be asked for more than DNS', () => {
    expect(() => configWith({}, { token: undefined })).toThrow('accounts.names.token');
    expect(() => configWith({}, { clusters: { allow: ['*'] } })).toThrow('clusters');
    expect(() => configWith({ cloud: { account: 'names', clusterName: 'preview' } })).toThrow(
      'clusters.preview.cloud.account: names is a tinydns account, which has no cloud resources',
    );
  });
});

test("a third cloud's managed clusters get its own kind and keys", () => {
  const other = {
    id: 'other',
    settings: {
      account: z.strictObject({ provider: z.literal('other') }),
      cloud: z.object({ location: z.string().optional() }),
    },
    resources: {},
    managedClusters: { kind: 'oks', locatedBy: ['location'] },
  };
  const accounts = { o: { provider: 'other', clusters: { allow: ['pr-*'], location: 'north' } } };
  const configWith = (cloud) =>
    check(configSchema([...PROVIDERS, other]), {
      accounts,
      clusters: { a: { cloud: { account: 'o', clusterName: 'a', managed: 'oks', ...cloud } } },
    });

  const { cloud } = settingsFor(configWith({ location: 'south' }), { account: 'o', name: 'pr-1' });

  expect(cloud).toEqual({
    account: 'o',
    clusterName: 'pr-1',
    managed: 'oks',
    location: 'north',
    allowDelete: false,
  });
  expect(() => configWith({})).toThrow('clusters.a.cloud.location: is required with managed: oks');
  expect(() => configWith({ location: 'south', vpcId: 'vpc-1' })).toThrow(
    'vpcId: needs an aws account',
  );
});

describe('a new resource type', () => {
  const account = new Map(
    [
      item('ours', { namespace: 'pr-1' }),
      item('retained', { namespace: 'pr-1', 'unwind/retain': 'true' }),
      item('theirs', { namespace: 'pr-12' }),
    ].map((queue) => [queue.id, queue]),
  );
  const queues = {
    kinds: ['Queue'],
    permissions: [{ policy: 'teardown', actions: ['sqs:DeleteQueue'], on: ['sqs:*'] }],
    list: async () => ({ queues: [...account.values()] }),
    decide: (inventory, context) =>
      inventory.queues
        .filter(({ tags }) => coversNamespace(context.scope, tags.namespace))
        .map((queue) => {
          const ours = { decision: 'delete', reason: 'It is tagged with the namespace.' };
          return finding('Queue', queue, unlessKept(ours, queue, context), context);
        }),
    exists: async ({ uid }) => account.has(uid),
    remove(found, { inventory }) {
      const before = listedItem(inventory.queues, found);
      return ifUnchanged(
        before,
        account.get(before.id),
        async ({ id }) => (account.delete(id), 'done'),
      );
    },
  };
  // The other types keep their rules, and list an empty account without the SDK.
  const others = aws.resources.types.map((type) => ({
    ...type,
    list: async () => emptyInventory(),
  }));
  const extended = {
    ...aws,
    connect: async (name, settings) => ({
      name,
      account: settings,
      ensureVerified: async () => {},
    }),
    resources: { ...aws.resources, types: [...others, queues] },
  };

  test('is listed, decided, deleted and confirmed gone', async () => {
    const clouds = createClouds({ dev: { provider: 'aws' } }, [extended]);
    const cloud = await clouds.forCluster({ cloud: { account: 'dev', clusterName: 'dev' } });

    expect(await tearDown(cloud, scopeOf(['pr-1']))).toEqual(['ours']);
    expect([...account.keys()]).toEqual(['retained', 'theirs']);
  });

  test('is not taken for gone when the account has moved to another region', async () => {
    const cloudIn = (region) =>
      createClouds({ dev: { provider: 'aws', accountId: '1', region } }, [extended]).forCluster({
        cloud: { account: 'dev', clusterName: 'dev' },
      });
    const { findings: remembered } = await (
      await cloudIn('us-east-1')
    ).observe(scopeOf(['pr-12']), signal);

    const later = (await cloudIn('us-west-2')).observe(scopeOf(['pr-12'], { remembered }), signal);

    await expect(later).rejects.toThrow(
      'Queue theirs was found in 1 us-east-1, but the account dev is now 1 us-west-2',
    );
  });

  test('brings its permissions into the policy', () => {
    const policy = extended.policyFiles(permissionsOf(extended))['infra/iam/teardown.json'];
    expect(policy.Statement).toContainEqual({
      Effect: 'Allow',
      Action: ['sqs:DeleteQueue'],
      Resource: 'arn:aws:sqs:REGION:ACCOUNT_ID:*',
    });
  });
});

test('the list of providers, with every schema and rule, loads no SDK', () => {
  const script = `
    import { registerHooks } from 'node:module';
    const sdks = [];
    registerHooks({ load: (url, context, next) => (/@aws-sdk|@smithy|@azure|google-auth/.test(url) && sdks.push(url), next(url, context)) });
    const { PROVIDERS } = await import('./activities/providers/index.ts');
    console.log(JSON.stringify([PROVIDERS.length, sdks]));`;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], {
    cwd: projectRoot,
  });
  expect(JSON.parse(output.toString())).toEqual([PROVIDERS.length, []]);
});

test('no shared file but the list imports a provider, or compares with its name', () => {
  const words = PROVIDERS.flatMap(({ id, managedClusters }) => [
    id,
    managedClusters?.kind ?? id,
  ]).join('|');
  const naming = new RegExp(`/(${words})/[\\w/-]+\\.ts'|'(${words})'`);
  // The archive's buckets and the catalogue of Terraform and Pulumi types are not plug-ins.
  const exempt = new RegExp(`^activities/(providers/(${words})/|archive/)|^model/state/`);
  const shared = globSync('{model,workflows,activities,worker,api,cli}/**/*.{ts,tsx}', {
    cwd: projectRoot,
  });
  const offenders = shared.filter(
    (path) => !exempt.test(path) && naming.test(readFileSync(join(projectRoot, path), 'utf8')),
  );
  expect(offenders).toEqual(['activities/providers/index.ts']);
});
