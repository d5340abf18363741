import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  answers,
  freePort,
  removeFolder,
  scratchFolder,
  startProgram,
  tool,
  type Program,
} from './process.ts';
import { cliPath, LAB_AUTH, labEnv } from './unwind.ts';

/** Temporal, one API server and two workers, each a process that can be killed and started again. */
export async function startFleet(config: Record<string, unknown>, env: NodeJS.ProcessEnv = {}) {
  const folder = scratchFolder('fleet');
  const [port, uiPort, apiPort] = [await freePort(), await freePort(), await freePort()];
  const url = `http://127.0.0.1:${apiPort}`;
  const configFile = join(folder, 'unwind.yaml');
  const own = {
    listen: `127.0.0.1:${apiPort}`,
    dataDir: folder,
    auth: LAB_AUTH,
    temporal: { address: `127.0.0.1:${port}` },
  };
  writeFileSync(configFile, JSON.stringify({ ...own, ...config }));

  const unwind = (command: string, name: string, ready: () => unknown) => () =>
    startProgram(process.execPath, [cliPath(), command, '--config', configFile], {
      log: join(folder, `${name}.log`),
      env: labEnv(env),
      ready,
    });
  const temporalArgs =
    `server start-dev --ip 127.0.0.1 --port ${port} --ui-port ${uiPort} --db-filename`.split(' ');
  const starters = {
    Temporal: () =>
      startProgram(tool('temporal'), [...temporalArgs, join(folder, 'temporal.db')], {
        log: join(folder, 'temporal.log'),
        ready: () => answers(`http://127.0.0.1:${uiPort}/api/v1/namespaces/default`),
      }),
    API: unwind('api', 'api', () => answers(`${url}/readyz`)),
    'worker 1': unwind('worker', 'worker-1', () => true),
    'worker 2': unwind('worker', 'worker-2', () => true),
  };
  type Name = keyof typeof starters;
  const programs = new Map<string, Program>();
  for (const [name, start] of Object.entries(starters)) programs.set(name, await start());

  return {
    url,
    dataDir: folder,
    temporalAddress: own.temporal.address,
    names: Object.keys(starters) as Name[],
    pid: (name: Name) => programs.get(name)?.pid ?? 0,
    kill: async (name: Name) => programs.get(name)?.stop('SIGKILL'),
    start: async (name: Name) => void programs.set(name, await starters[name]()),
    async stop() {
      await Promise.all([...programs.values()].map((program) => program.stop()));
      removeFolder(folder);
    },
  };
}
