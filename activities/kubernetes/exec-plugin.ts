// Runs a kubeconfig's credential plugin, by the protocol client.authentication.k8s.io.
import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { BadInput } from '../../model/errors.ts';
import { mask } from '../../model/hooks/masking.ts';
import type { Cluster, Exec } from './kubeconfig.ts';

const TIMEOUT_MS = 20_000;
const MOST_STDERR = 600;
const STDERR_GRACE_MS = 500;

const Reply = z.object({
  status: z
    .object({
      token: z.string().nullish(),
      clientCertificateData: z.string().nullish(),
      clientKeyData: z.string().nullish(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine((it) => it.token || (it.clientCertificateData && it.clientKeyData)),
});
export type ExecCredential = z.infer<typeof Reply>['status'];

export interface PluginOptions {
  /** A person is at the terminal, so the plugin may prompt, and has no deadline. */
  interactive?: boolean;
  timeoutMs?: number;
}

export async function runPlugin(
  exec: Exec,
  cluster: Cluster,
  { timeoutMs = TIMEOUT_MS, ...options }: PluginOptions,
): Promise<ExecCredential> {
  const { command, args = [], env = [], interactiveMode } = exec;
  const plugin = `The kubeconfig's credential plugin ${command}`;
  const interactive = !!options.interactive && interactiveMode !== 'Never';
  if (interactiveMode === 'Always' && !interactive)
    throw new BadInput(`${plugin} has interactiveMode: Always, but nobody is there to answer it.`);

  const KUBERNETES_EXEC_INFO = JSON.stringify({
    kind: 'ExecCredential',
    apiVersion: exec.apiVersion,
    spec: { cluster: exec.provideClusterInfo ? await infoOf(cluster) : undefined, interactive },
  });
  const variables = Object.fromEntries(env.map(({ name, value = '' }) => [name, value]));
  const { execa } = await import('execa');
  const running = execa(command, args, {
    env: { ...variables, KUBERNETES_EXEC_INFO },
    stdin: interactive ? 'inherit' : 'ignore',
    stderr: options.interactive ? 'inherit' : 'pipe',
    ...(!options.interactive && {
      timeout: timeoutMs,
      killSignal: 'SIGKILL',
      killDescendants: true,
    }),
    reject: false,
  });
  // An agent that the plugin has started may keep the standard error open.
  running.nodeChildProcess.once('exit', () => {
    setTimeout(() => running.stderr?.destroy(), STDERR_GRACE_MS).unref();
  });
  const result = await running;
  if (result.code === 'ENOENT')
    throw new BadInput(`${plugin} is not installed. ${adviceFor(exec)}`);

  // Neither execa's message nor the standard output is quoted, since they hold credentials.
  const credential = result.failed ? undefined : parseReply(result.stdout);
  if (credential) return credential;
  const end = result.timedOut
    ? `gave no answer within ${timeoutMs / 1000} s, and cannot prompt here`
    : !result.failed
      ? 'printed no ExecCredential with a token or a certificate'
      : result.exitCode
        ? `exited with code ${result.exitCode}`
        : `failed (${result.signal ?? result.code})`;
  const said = oneLine(mask(result.stderr ?? '', secretsOf(exec))).slice(-MOST_STDERR);
  throw new Error(`${plugin} ${end}.${said && ` It said: ${said}`}`);
}

function parseReply(stdout: string): ExecCredential | undefined {
  try {
    return Reply.parse(JSON.parse(stdout)).status;
  } catch {
    return undefined;
  }
}

async function infoOf({ extensions, 'certificate-authority': file, ...cluster }: Cluster) {
  return {
    ...cluster,
    'certificate-authority-data':
      cluster['certificate-authority-data'] ?? (file && (await readFile(file, 'base64'))),
    config: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.body,
  };
}

function adviceFor({ command, installHint = '' }: Exec): string {
  if (command.endsWith('gke-gcloud-auth-plugin')) return '`unwind gke-token` can take its place.';
  return oneLine(`With cloud.managed and no kubeconfig, Unwind needs no plugin. ${installHint}`);
}

/** The values of variables and flags whose names suggest a secret. */
function secretsOf({ args = [], env = [] }: Exec): string[] {
  const flags = args.flatMap((arg, at) => {
    const [, name, value = args[at + 1]] = /^--([\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    return name ? [{ name, value }] : [];
  });
  return [...env, ...flags]
    .filter(({ name }) => /secret|password|token$|key$/i.test(name))
    .map(({ value = '' }) => value);
}

const oneLine = (text: string) => text.replace(/\s+/g, ' ').trim();
