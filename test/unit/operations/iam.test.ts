// Holds the policies against the calls in the source, in both directions.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROVIDERS } from '../../../activities/providers/index.ts';
import { permissionsOf } from '../../../activities/providers/lookup.ts';
import { projectRoot } from '../../../infra/lab/process.ts';

const SERVICES = {
  dynamodb: 'dynamodb',
  ec2: 'ec2',
  ecs: 'ecs',
  eks: 'eks',
  elasticache: 'elasticache',
  elb: 'elasticloadbalancing',
  elbv2: 'elasticloadbalancing',
  kms: 'kms',
  lambda: 'lambda',
  logs: 'logs',
  rds: 'rds',
  route53: 'route53',
  s3: 's3',
  secretsmanager: 'secretsmanager',
  sns: 'sns',
  sqs: 'sqs',
  sts: 'sts',
  tagging: 'tag',
};
/** Where an action is not named after its call. */
const ALIASES = { 's3:HeadObject': 's3:GetObject', 's3:ListObjectsV2': 's3:ListBucket' };

const read = (path) => readFileSync(join(projectRoot, path), 'utf8');
const unique = (values: string[]) => [...new Set(values)].sort();
const sources = globSync('{activities,api,cli,worker}/**/*.ts', { cwd: projectRoot }).map(read);
const statements = (name) => JSON.parse(read(`infra/iam/${name}.json`)).Statement;
const granted = (...files) => unique(files.flatMap(statements).flatMap(({ Action }) => Action));

function callsIn(source: string): string[] {
  const client = `(?<client>${Object.keys(SERVICES).join('|')})`;
  const direct = new RegExp(`\\b${client}\\s*\\.(?<call>(?!paginate)[a-z]\\w+)\\(`, 'g');
  // A paginator's client is named in the call, or just before it.
  const clients = [...source.matchAll(new RegExp(`client: [\\w.]*?\\b${client}\\b`, 'g'))];
  const paged = [...source.matchAll(/paginate(\w+)\(\s*\{?\s*/g)].map(
    ({ 0: text, 1: call, index }) => ({
      call,
      client: clients.findLast((named) => named.index <= index + text.length)?.[1],
    }),
  );
  const calls = [...[...source.matchAll(direct)].map(({ groups }) => groups), ...paged];
  return calls.map(({ client: name, call }) => {
    const action = `${SERVICES[name]}:${call[0].toUpperCase()}${call.slice(1)}`;
    return ALIASES[action] ?? action;
  });
}

test('the policies allow every call that the code makes, and nothing else', () => {
  expect(granted('plan', 'teardown', 'clusters', 'archive', 'tags')).toEqual(
    unique(sources.flatMap(callsIn)),
  );
});

test('no call is written in a way that this test would miss', () => {
  for (const source of sources.filter((text) => text.includes('@aws-sdk/client-'))) {
    expect(source).not.toMatch(/new \w+Command\(|waitUntil\w+\(/);
  }
  const clients = unique(
    sources.flatMap((text) => text.match(/(?<=@aws-sdk\/client-)[\w-]+/g) ?? []),
  );
  expect(clients).toHaveLength(Object.keys(SERVICES).length);
});

test('the policies for plans and tags only read, and no other applies to every resource', () => {
  expect(granted('plan', 'tags').filter((action) => !/:(Describe|List|Get)/.test(action))).toEqual(
    [],
  );
  const resources = ['teardown', 'clusters', 'archive']
    .flatMap(statements)
    .flatMap(({ Resource }) => Resource);
  expect(resources.filter((arn) => !arn.startsWith('arn:'))).toEqual([]);
});

test('the Azure roles can read every type that the code lists', () => {
  const actions = ['teardown', 'clusters'].flatMap(
    (name) => JSON.parse(read(`infra/azure/${name}.json`)).Actions,
  );
  const azure = globSync('activities/providers/azure/**/*.ts', { cwd: projectRoot })
    .map(read)
    .join();
  const types = unique(azure.replaceAll(/actions: \[[^\]]*\]/g, '').match(/Microsoft\.\w+\/\w+/g));
  expect(types).toContain('Microsoft.Compute/disks');
  // Anyone may ask for their own permissions.
  const needed = types
    .filter((type) => !type.endsWith('/permissions'))
    .map((type) => `${type}/${type.endsWith('/tags') ? 'write' : 'read'}`);
  expect(actions).toEqual(expect.arrayContaining(needed));
});

test('the Azure role can write back a balancer whose pool holds IP addresses', () => {
  expect(JSON.parse(read('infra/azure/teardown.json')).Actions).toContain(
    'Microsoft.Network/virtualNetworks/joinLoadBalancer/action',
  );
});

test('the committed files are what `npm run policies` writes from the declared permissions', () => {
  const generated = PROVIDERS.map((provider) => provider.policyFiles?.(permissionsOf(provider)));
  const committed = globSync('infra/{iam,azure,gcp}/*.json', { cwd: projectRoot });
  const files = Object.assign({}, ...generated);
  expect(Object.keys(files)).toEqual(expect.arrayContaining(committed));
  for (const [path, policy] of Object.entries(files))
    expect(JSON.parse(read(path))).toEqual(policy);
});
