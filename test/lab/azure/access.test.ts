import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { createClouds } from '../../../activities/providers/clouds.ts';
import { LAB_ENTRA_TOKEN } from '../../../infra/lab/azure/index.ts';
import { LAB_FEDERATED_TOKEN } from '../../../infra/lab/azure/sign-in.ts';
import { projectRoot, removeFolder, scratchFolder } from '../../../infra/lab/process.ts';
import { labEnv } from '../../../infra/lab/unwind.ts';
import { Refused } from '../../../model/errors.ts';
import { accountOf, azureTest, cloudOf, signal, teardown } from '../../support/azure-driver.ts';
import { must, scopeOf } from '../../support/azure-scope.ts';

const folder = scratchFolder('kubeconfig');
const kubeconfig = join(folder, 'config');
const cluster = { server: 'https://127.0.0.1:6443', 'certificate-authority-data': 'Y2E=' };
const local = {
  clusters: [{ name: 'x', cluster }],
  users: [{ name: 'x', user: { token: 'local' } }],
};
beforeAll(() => writeFileSync(kubeconfig, JSON.stringify(local)));
afterAll(() => removeFolder(folder));

azureTest('identity survives a change of tags, and not a replacement', async (azure) => {
  const aks = azure.seed.aks('pr-1', { kubeconfig, tags: { team: 'a' } });
  const status = async () => must((await cloudOf(azure, aks)).managed).status(signal);
  const first = await status();
  expect(first).toMatchObject({
    state: 'exists',
    cloudId: aks.id,
    server: cluster.server,
    deleting: false,
  });

  const account = await accountOf(azure);
  const [summary] = await account.managedClusters(signal);
  await account.tagCluster(must(summary), { 'unwind/ttl': '3d' }, signal);
  expect(await status()).toEqual({ ...first, tags: { team: 'a', 'unwind-ttl': '3d' } });

  azure.seed.aks('pr-1');
  const second = await status();
  expect(
    second.state === 'exists' && first.state === 'exists' && second.identity !== first.identity,
  ).toBe(true);
});

azureTest("a pod's federated token signs in", async (azure) => {
  process.env.AZURE_FEDERATED_TOKEN_FILE = join(folder, 'token');
  writeFileSync(process.env.AZURE_FEDERATED_TOKEN_FILE, LAB_FEDERATED_TOKEN);
  const clouds = createClouds({ pod: { ...azure.account, credential: 'workload-identity' } });
  await expect((await clouds.account('pod')).verify(signal)).resolves.toBeUndefined();
});

azureTest('a cluster is gone only when Azure says so of the right place', async (azure) => {
  const aks = azure.seed.aks('pr-1');
  const recreated = { ...azure.account, subscriptionId: '11111111-2222-3333-4444-000000000000' };
  const elsewhere = await cloudOf(azure, aks, {}, recreated);
  await expect(elsewhere.observe(scopeOf(), signal)).rejects.toThrow(Refused);
  await expect(must(elsewhere.managed).status(signal)).rejects.toThrow(Refused);
  const mistyped = await cloudOf(azure, aks, { resourceGroup: 'clustres' });
  await expect(must(mistyped.managed).status(signal)).rejects.toThrow(/Cannot tell/);

  const managed = must((await cloudOf(azure, aks)).managed);
  azure.inject({ path: 'managedClusters', status: 403, code: 'AuthorizationFailed' });
  await expect(managed.status(signal)).rejects.toThrow(/AuthorizationFailed/);
  azure.remove(aks.id);
  expect(await managed.status(signal)).toMatchObject({ state: 'gone', cloudId: aks.id });
  azure.remove(azure.seed.group('clusters'));
  expect(await managed.status(signal)).toMatchObject({ state: 'gone' });
});

azureTest('a kubeconfig holds credentials, and never a program to run', async (azure) => {
  for (const [entra, token] of [
    [false, 'local'],
    [true, LAB_ENTRA_TOKEN],
  ] as const) {
    const aks = azure.seed.aks('pr-1', { kubeconfig, entra });
    const config = parse(await must((await cloudOf(azure, aks)).managed).kubeconfig(signal));
    expect(config.users).toEqual([{ name: 'pr-1', user: { token } }]);
    expect(config).toMatchObject({ clusters: [{ cluster }], 'current-context': 'pr-1' });
  }
});

azureTest(
  'an account lists its clusters, and the names of those that left a group',
  async (azure) => {
    const names = ['a', 'b', 'c', 'd', 'e'];
    const [gone] = names.map((name) => azure.seed.aks(name));
    azure.remove(must(gone).id);
    const account = await accountOf(azure);
    const clusters = await account.managedClusters(signal);
    expect(clusters.map(({ name }) => name)).toEqual(names.slice(1));
    expect(clusters[0]).toMatchObject({ resourceGroup: 'clusters', createdAt: expect.any(String) });
    expect(await account.taggedClusterNames(signal)).toEqual(names);
  },
);

azureTest("a memo's link is not followed to another host", async (azure) => {
  const aks = azure.seed.aks('pr-1');
  const { findings } = await teardown(azure, aks, { wholeCluster: true }).observe();
  // The same stand-in under its other name, so that a broken guard reaches nothing else.
  const operation = `${azure.account.endpoint.replace('127.0.0.1', 'localhost')}/lure`;
  const remembered = findings.map((one) => ({ ...one, memo: { ...one.memo, operation } }));
  const observed = await (
    await cloudOf(azure, aks)
  ).observe(scopeOf({ wholeCluster: true, remembered }), signal);
  await expect(observed.apply(must(findings[0]), signal)).rejects.toThrow(/leads away/);
  expect(azure.calls().filter(({ path }) => path === '/lure')).toEqual([]);
});

azureTest('no more than eight calls are in flight for an account', async (azure) => {
  const gate = Promise.withResolvers<void>();
  let [inFlight, most] = [0, 0];
  const before = async () => {
    most = Math.max(most, ++inFlight);
    if (inFlight === 8) setTimeout(() => gate.resolve(), 200);
    await gate.promise;
    inFlight--;
  };
  azure.inject({ times: Infinity, before });
  await Promise.all(
    Array.from({ length: 30 }, async () => (await accountOf(azure)).verify(signal)),
  );
  expect(most).toBe(8);
});

azureTest('a plain process loads no SDK until it signs in', async (azure) => {
  const script = `
    import { registerHooks } from 'node:module';
    let loaded = 0;
    registerHooks({ load: (url, context, next) => ((loaded += url.includes('/@azure')), next(url, context)) });
    const { createClouds } = await import('./activities/providers/clouds.ts');
    const account = await createClouds({ az: JSON.parse(process.argv[1]) }).account('az');
    console.log(loaded);
    await account.verify(AbortSignal.timeout(60_000));
    console.log(loaded > 0);`;
  const args = ['--input-type=module', '-e', script, JSON.stringify(azure.account)];
  const options = { cwd: projectRoot, env: labEnv({ ...azure.env, NO_COLOR: '1' }) };
  const { stdout } = await promisify(execFile)(process.execPath, args, options);
  expect(stdout).toBe('0\ntrue\n');
});
