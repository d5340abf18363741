// Installs the last commit outside the checkout, from a tarball and from a git URL, and uses it.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { startCluster, type LabCluster } from '../../infra/lab/kubernetes.ts';
import { configMap, namespace } from '../../infra/lab/manifests.ts';
import {
  answers,
  freePort,
  projectRoot,
  scratchFolder,
  startProgram,
} from '../../infra/lab/process.ts';
import { labEnv } from '../../infra/lab/unwind.ts';

const folder = scratchFolder('package');
const env = labEnv({ XDG_STATE_HOME: join(folder, 'state') });
const NPM_FLAGS = ['--no-audit', '--no-fund', '--prefer-offline', '--loglevel=error'];

const CONSUMER = `import { Problem, UnwindClient, type Teardown } from 'unwind';
const client = new UnwindClient({ url: process.argv[2] ?? '' });
// @ts-expect-error The declarations know that a spec needs a cluster.
const wrong = (): Promise<Teardown> => client.tearDown({ name: 'pr-1' });
const missing = await client.run('td-00000000000000000').catch((error: unknown) => error);
const plan = await client.makePlan({ name: process.argv[3] ?? '', cluster: 'lab' });
console.log(missing instanceof Problem, plan.steps.length > 0, typeof wrong);
`;

async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { cwd, env })).stdout.trim();
}

async function install(name: string, source: string): Promise<string> {
  const project = join(folder, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  await run(project, 'npm', 'install', ...NPM_FLAGS, source);
  return project;
}

async function use(name: string, project: string, cluster: LabCluster): Promise<void> {
  const { admin, kubeconfig, context } = cluster;
  const unwind = join(project, 'node_modules/.bin/unwind');
  await admin.create(namespace(name), configMap(`${name}/settings`), namespace(`${name}2`));
  const flags = ['--kubeconfig', kubeconfig, '--context', context, '--yes', '-o', 'json'];
  const down = JSON.parse(await run(project, unwind, 'down', name, ...flags));
  assert.equal(down.state, 'completed');
  assert.equal(await admin.get(namespace(name)), undefined);
  assert.ok(await admin.intact(namespace(`${name}2`)));

  const listen = `127.0.0.1:${await freePort()}`;
  const url = `http://${listen}`;
  const config = { listen, clusters: { lab: { kubeconfig, context } } };
  writeFileSync(join(project, 'unwind.yaml'), JSON.stringify(config));
  const server = await startProgram(unwind, ['serve'], {
    cwd: project,
    env,
    log: join(project, 'serve.log'),
    ready: () => answers(`${url}/readyz`),
  });
  try {
    writeFileSync(join(project, 'consumer.ts'), CONSUMER);
    const tsc = join(projectRoot, 'node_modules/.bin/tsc');
    const strict = '--strict --noEmit --skipLibCheck --module nodenext --types node consumer.ts';
    await run(project, tsc, ...strict.split(' '));
    assert.equal(await run(project, 'node', 'consumer.ts', url, `${name}2`), 'true true function');

    const page = await (await fetch(url, { headers: { accept: 'text/html' } })).text();
    const assets = [...page.matchAll(/(?:src|href)="([^"]+\.(?:js|css))"/g)];
    assert.ok(assets.length > 0, `The web page was not served: ${page}`);
    for (const [, path] of assets) assert.ok(await answers(new URL(path, url).href), path);
  } finally {
    await server.stop('SIGTERM');
  }
  console.log(`${name}: down, serve, the web page and the typed client work`);
}

const clone = join(folder, 'clone');
await run(folder, 'git', 'clone', '--quiet', projectRoot, clone);
await run(clone, 'npm', 'ci', ...NPM_FLAGS);
const [packed] = Object.values<{ filename: string }>(
  JSON.parse(await run(clone, 'npm', 'pack', '--json')),
);
const projects = {
  tarball: await install('tarball', join(clone, packed.filename)),
  git: await install('git', `git+${pathToFileURL(clone).href}`),
};
console.log('Installed from the tarball and from git');

const cluster = await startCluster();
try {
  for (const [name, project] of Object.entries(projects)) await use(name, project, cluster);
} finally {
  await cluster.stop();
}
