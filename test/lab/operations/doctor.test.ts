// A cluster's rights are checked in installation.test.ts.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startAws } from '../../../infra/lab/aws/index.ts';
import { startAzure } from '../../../infra/lab/azure/index.ts';
import { freePort, removeFolder, scratchFolder } from '../../../infra/lab/process.ts';
import { runCli } from '../../../infra/lab/unwind.ts';

const folder = scratchFolder('doctor');
let aws;

beforeAll(async () => {
  aws = await startAws();
});
afterAll(async () => {
  await aws?.stop();
  removeFolder(folder);
});

async function doctor(config, output = 'json', env = {}) {
  writeFileSync(join(folder, 'unwind.yaml'), JSON.stringify(config));
  const { code, stdout } = await runCli(['doctor', '-o', output], { cwd: folder, env });
  const checks = output === 'json' ? JSON.parse(stdout).checks : [];
  const byName = Object.fromEntries(checks.map((one) => [`${one.subject}: ${one.check}`, one]));
  return { code, stdout, checks, byName };
}

test('a sound account passes, with its writes named as unchecked and not tried', async () => {
  const dev = { ...aws.account, clusters: { allow: ['pr-*'] } };
  const { code, checks } = await doctor({ accounts: { dev } });
  expect(code).toBe(0);
  expect(checks.filter(({ status }) => status !== 'ok')).toMatchObject([
    { status: 'unchecked', check: 'write permissions' },
  ]);
  expect(aws.writes()).toEqual([]);
  expect(readdirSync(join(folder, '.unwind/archive/doctor'))).toEqual([]);
});

test('each fault is reported with a fix, and hides no other', async () => {
  const { settings } = await aws.site('preview');
  const access = { kubeconfig: join(folder, 'absent'), context: 'lab' };
  const mistyped = { ...settings.dns, zones: ['typo.example.com'] };
  const { code, checks, byName } = await doctor({
    temporal: { address: `127.0.0.1:${await freePort()}` },
    archive: 's3://absent/x',
    archiveOptions: { endpoint: aws.motoEndpoint },
    accounts: { dev: aws.account, other: { ...aws.account, accountId: '999999999999' } },
    clusters: {
      good: { ...access, ...settings },
      bad: { ...access, cloud: { ...settings.cloud, managed: 'eks' }, dns: mistyped },
    },
  });
  const failure = (text) => ({ status: 'failed', detail: expect.stringContaining(text) });
  expect(code).toBe(1);
  expect(byName).toMatchObject({
    'temporal: connection': failure('Cannot use Temporal'),
    'archive: write': failure('s3://absent/x'),
    'account dev: credentials': { status: 'ok' },
    'account other: credentials': failure('belong to 123456789012'),
    'cluster good: connection': failure('cannot be read'),
    'cluster good: cloud survey': { status: 'ok' },
    'cluster good: DNS': { status: 'ok' },
    'cluster bad: cloud survey': failure('no cluster named preview'),
    'cluster bad: DNS': failure('typo.example.com'),
  });
  expect(checks.filter(({ status, fix }) => status !== 'ok' && !fix)).toEqual([]);
  expect(aws.writes()).toEqual([]);
});

test('an Azure listing that is denied fails the survey, and DNS is still checked', async () => {
  const azure = await startAzure();
  try {
    azure.seed.zone('preview.example.com');
    const cloud = { account: 'az', ...azure.seed.aks('preview').cloud };
    const dns = { account: 'az', ownerId: 'preview', zones: ['preview.example.com'] };
    const preview = { kubeconfig: join(folder, 'absent'), context: 'lab', cloud, dns };
    const config = { accounts: { az: azure.account }, clusters: { preview } };
    const survey = 'cluster preview: cloud survey';
    expect((await doctor(config, 'json', azure.env)).byName[survey].status).toBe('ok');

    azure.inject({ path: 'loadBalancers', status: 403, code: 'AuthorizationFailed' });
    expect((await doctor(config, 'json', azure.env)).byName).toMatchObject({
      [survey]: { status: 'failed', fix: expect.stringContaining('infra/azure') },
      'cluster preview: DNS': { status: 'ok' },
    });
    expect(azure.writes()).toEqual([]);
  } finally {
    await azure.stop();
  }
});

test('a bad config is bad input, and its field is named', async () => {
  const { code, stdout } = await doctor({ logLevel: 'loud' }, 'text');
  expect(code).toBe(2);
  expect(stdout).toMatch(/failed +file: .*logLevel.*\n +Fix: /);
});
