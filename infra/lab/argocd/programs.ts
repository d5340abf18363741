// Argo CD's controllers, its repo server and Redis. None of their default addresses is on loopback.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startIsolated } from '../isolated.ts';
import type { LabCluster } from '../kubernetes.ts';
import { freePort, startProgram, tool, type Program } from '../process.ts';
import { ACCOUNT, HOME } from './install.ts';

export async function startPrograms(
  cluster: LabCluster,
  folder: string,
  generators: boolean,
): Promise<Program[]> {
  const token = await cluster.admin.serviceAccountToken(HOME, ACCOUNT);
  const scratch = (name: string) => {
    mkdirSync(join(folder, name), { recursive: true });
    return join(folder, name);
  };
  const env = {
    PATH: `${join(tool('git'), '..')}:${process.env.PATH}:/usr/sbin`,
    HOME: folder,
    TMPDIR: scratch('tmp'),
    KUBECONFIG: cluster.writeKubeconfig(ACCOUNT, token),
    ARGOCD_FAKE_IN_CLUSTER: 'true',
    ARGOCD_GPG_ENABLED: 'false',
    ARGOCD_TLS_DATA_PATH: scratch('tls'),
    ARGOCD_SSH_DATA_PATH: scratch('ssh'),
    ARGOCD_PLUGINSOCKFILEPATH: scratch('plugins'),
    GRPC_ENABLE_TXT_SERVICE_CONFIG: 'false',
    // It parses the cluster's whole OpenAPI schema again and again, which is mostly garbage collection.
    GOGC: '300',
  };
  const options = (name: string, readyLine: string) => {
    const log = join(folder, `${name}.log`);
    const ready = () => readFileSync(log, 'utf8').includes(readyLine);
    return { log, ready, cwd: folder, env: { ...env, ARGOCD_BINARY_NAME: `argocd-${name}` } };
  };
  const [redisPort, repoPort] = [await freePort(), await freePort()];
  const [redis, repoServer] = [`127.0.0.1:${redisPort}`, `127.0.0.1:${repoPort}`];

  const starting = await Promise.allSettled([
    startProgram(
      tool('redis-server'),
      ['--bind', '127.0.0.1', '--port', `${redisPort}`, '--save', ''],
      options('redis', 'Ready to accept connections'),
    ),
    startProgram(
      tool('argocd'),
      [
        '--address=127.0.0.1',
        `--port=${repoPort}`,
        '--disable-tls',
        `--redis=${redis}`,
        '--metrics-address=127.0.0.1',
        '--metrics-port=0',
      ],
      options('repo-server', 'is listening on'),
    ),
    // No flag keeps its metrics port off the other interfaces.
    startIsolated(
      tool('argocd'),
      [
        `--namespace=${HOME}`,
        '--application-namespaces=*',
        `--redis=${redis}`,
        `--repo-server=${repoServer}`,
        '--repo-server-plaintext',
        '--commit-server=127.0.0.1:1',
        '--metrics-port=0',
        '--self-heal-timeout-seconds=1',
        // After an event that it missed, it would otherwise wait for minutes.
        '--app-resync=15',
        '--app-resync-jitter=0',
      ],
      {
        ...options('application-controller', 'appResyncPeriod='),
        folder,
        ports: [redisPort, repoPort, Number(new URL(cluster.server).port)],
      },
    ),
    generators &&
      startProgram(
        tool('argocd'),
        [
          `--namespace=${HOME}`,
          `--argocd-repo-server=${repoServer}`,
          '--repo-server-plaintext',
          '--metrics-addr=0',
          '--probe-addr=0',
          '--webhook-addr=127.0.0.1:0',
        ],
        options('applicationset-controller', 'Starting workers'),
      ),
  ]);
  const programs = starting.flatMap((each) => (each.status === 'fulfilled' && each.value) || []);
  const failure = starting.find((each) => each.status === 'rejected');
  if (!failure) return programs;
  await Promise.all(programs.map((program) => program.stop()));
  throw failure.reason;
}
