import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { TemporalSettings } from '../../model/config/temporal.ts';
import { readServerRecord } from '../../worker/data-dir.ts';
import { LAB_AWS_ENV } from './moto.ts';
import {
  answers,
  freePort,
  projectRoot,
  removeFolder,
  scratchFolder,
  startProgram,
} from './process.ts';

export const LAB_TOKENS = {
  viewer: 'lab-viewer-token',
  requester: 'lab-requester-token',
  approver: 'lab-approver-token',
};

export const LAB_AUTH = {
  tokens: [
    { name: 'dashboard', roles: ['viewer'], token: LAB_TOKENS.viewer },
    { name: 'ci', roles: ['requester'], token: LAB_TOKENS.requester },
    { name: 'oncall', roles: ['approver'], token: LAB_TOKENS.approver },
  ],
};

/** The built CLI's entry point. */
export function cliPath(): string {
  return join(process.env.UNWIND_LAB_DIST ?? join(projectRoot, 'dist'), 'cli/main.js');
}

/** This process's environment, without anything that could lead to a real cluster or account. */
export function labEnv(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const own = Object.entries(process.env).filter(
    ([name]) => !/^(AWS_|AZURE_|KUBE|UNWIND_|TEMPORAL_)/.test(name),
  );
  const PATH = [join(projectRoot, '.tools/bin'), process.env.PATH].join(delimiter);
  return { ...Object.fromEntries(own), PATH, ...LAB_AWS_ENV, ...extra };
}

export interface CliOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  input?: string | Buffer;
}

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Runs the built CLI to its end. */
export async function runCli(args: string[], options: CliOptions = {}): Promise<CliResult> {
  const { env, cwd, input } = options;
  const child = spawn(process.execPath, [cliPath(), ...args], { env: labEnv(env), cwd });
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'exit'),
  ]);
  return { code: child.exitCode, stdout, stderr };
}

export interface LabServer {
  url: string;
  folder: string;
  configFile: string;
  dataDir: string;
  pid(): number;
  output(): string;
  /** Where the embedded Temporal and its UI listen. A restart may move them. */
  temporal(): TemporalSettings;
  /** Runs the CLI against this server. */
  cli(args: string[], token?: string): Promise<CliResult>;
  /** Ends the server as a crash would, with SIGKILL, unless another signal is given. */
  kill(signal?: NodeJS.Signals): Promise<void>;
  restart(): Promise<void>;
  stop(): Promise<void>;
}

/** `unwind serve` with an embedded Temporal, the lab's three tokens and the given config keys. */
export async function startUnwind(
  config: Record<string, unknown>,
  env: NodeJS.ProcessEnv = {},
): Promise<LabServer> {
  const folder = scratchFolder('server');
  const listen = `127.0.0.1:${await freePort()}`;
  const url = `http://${listen}`;
  const configFile = join(folder, 'unwind.yaml');
  const dataDir = join(folder, 'data');
  writeFileSync(configFile, JSON.stringify({ listen, dataDir, auth: LAB_AUTH, ...config }));

  const start = () =>
    startProgram(process.execPath, [cliPath(), 'serve', '--config', configFile], {
      log: join(folder, 'unwind.log'),
      env: labEnv(env),
      cwd: folder,
      ready: () => answers(`${url}/readyz`),
    });
  let program = await start();
  return {
    url,
    folder,
    configFile,
    dataDir,
    temporal() {
      const settings = readServerRecord(dataDir)?.temporal;
      if (!settings) throw new Error('The server has no embedded Temporal running');
      return settings;
    },
    pid: () => program.pid,
    output: () => program.output(),
    cli: (args, token = LAB_TOKENS.requester) =>
      runCli(args, { cwd: folder, env: { UNWIND_URL: url, UNWIND_TOKEN: token } }),
    async kill(signal = 'SIGKILL') {
      await program.stop(signal);
    },
    async restart() {
      await program.stop('SIGTERM');
      program = await start();
    },
    async stop() {
      await program.stop('SIGTERM');
      removeFolder(folder);
    },
  };
}
