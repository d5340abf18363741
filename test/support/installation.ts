// The chart, installed with Helm into the lab's API server. The lab has no kubelet, so this
// stands in for one: it runs each pod as a process, from what its Deployment says.
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { parse, stringify } from 'yaml';
import { UnwindClient } from '../../api/client.ts';
import type { LabCluster } from '../../infra/lab/kubernetes.ts';
import { configMap, deployment, secret } from '../../infra/lab/manifests.ts';
import {
  answers,
  freePort,
  projectRoot,
  scratchFolder,
  startProgram,
  tool,
} from '../../infra/lab/process.ts';
import { cliPath, labEnv } from '../../infra/lab/unwind.ts';

export const CHART = join(projectRoot, 'infra/chart');

export async function helm(args: string[], values: object): Promise<string> {
  const home = scratchFolder('helm');
  writeFileSync(join(home, 'values.json'), JSON.stringify(values));
  const all = [...args, CHART, '--namespace', 'unwind', '--values', join(home, 'values.json')];
  return (await promisify(execFile)(tool('helm'), all, { env: labEnv({ HOME: home }) })).stdout;
}

export async function startTemporal() {
  const [port, httpPort] = [await freePort(), await freePort()];
  const flags = `server start-dev --ip 127.0.0.1 --port ${port} --http-port ${httpPort} --headless`;
  const program = await startProgram(tool('temporal'), flags.split(' '), {
    log: join(scratchFolder('temporal'), 'log'),
    env: labEnv(),
    ready: () => answers(`http://127.0.0.1:${httpPort}/api/v1/namespaces/default`),
  });
  return { ...program, address: `127.0.0.1:${port}` };
}

/** Only the port and the mounts differ from the rendered config, as these pods share one machine. */
export async function preparePod(
  { admin, ca, server }: LabCluster,
  half: 'api' | 'worker' | 'guard',
) {
  const folder = scratchFolder(half);
  const { spec: pod } = (await admin.get(deployment(`unwind/unwind-${half}`))).spec.template;
  const [container] = pod.containers;
  const { data } = await admin.get(configMap(`unwind/${pod.volumes[0].configMap.name}`));
  const config = parse(data['unwind.yaml']);
  const key = half === 'worker' ? 'workerListen' : 'listen';
  const section = config.guard ?? config;
  const port = await freePort();
  section[key] = section[key].replace(`:${container.ports[0].containerPort}`, `:${port}`);
  let text = stringify(config);
  for (const volume of pod.volumes.filter((each) => each.secret)) {
    const stored = await admin.get(secret(`unwind/${volume.secret.secretName}`));
    const mount = scratchFolder(volume.name);
    for (const [name, value] of Object.entries(stored.data))
      writeFileSync(join(mount, name), atob(value));
    text = text.replaceAll(
      container.volumeMounts.find(({ name }) => name === volume.name).mountPath,
      mount,
    );
  }
  writeFileSync(join(folder, 'unwind.yaml'), text);
  writeFileSync(join(folder, 'ca.crt'), ca);
  writeFileSync(
    join(folder, 'token'),
    await admin.serviceAccountToken('unwind', pod.serviceAccountName),
  );

  const env = {
    KUBERNETES_SERVICE_HOST: new URL(server).hostname,
    KUBERNETES_SERVICE_PORT: new URL(server).port,
    NODE_OPTIONS: `--import=${pathToFileURL(join(import.meta.dirname, 'pod-mount.js')).href}`,
    LAB_POD_FOLDER: folder,
  };
  for (const { name, value, valueFrom } of container.env) {
    const own = valueFrom?.fieldRef.fieldPath === 'metadata.namespace';
    env[name] = own ? 'unwind' : value.replace(container.volumeMounts[0].mountPath, folder);
  }
  for (const { secretRef } of container.envFrom ?? []) {
    const stored = await admin.get(secret(`unwind/${secretRef.name}`));
    for (const [name, value] of Object.entries(stored.data)) env[name] = atob(value);
  }
  return { folder, env, container, url: `http://127.0.0.1:${port}` };
}

export async function startPod(cluster: LabCluster, half: 'api' | 'worker') {
  const { folder, env, container, url } = await preparePod(cluster, half);
  const program = await startProgram(process.execPath, [cliPath(), ...container.args], {
    log: join(folder, 'log'),
    env: labEnv(env),
    ready: () => answers(url + container.readinessProbe.httpGet.path),
  });
  const logs = () =>
    program
      .output()
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line));
  const metrics = async () => (await fetch(`${url}/metrics`)).text();
  return { ...program, url, env, logs, metrics, as: (token) => new UnwindClient({ url, token }) };
}
