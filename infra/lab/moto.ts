import { join } from 'node:path';
import { answers, freePort, removeFolder, scratchFolder, startProgram, tool } from './process.ts';

export const LAB_ACCOUNT = { accountId: '123456789012', region: 'us-east-1' };

/** Static credentials, so that no SDK looks for a metadata address or the user's own profile. */
export const LAB_AWS_ENV = {
  AWS_ACCESS_KEY_ID: 'lab',
  AWS_SECRET_ACCESS_KEY: 'lab',
  AWS_EC2_METADATA_DISABLED: 'true',
};

export interface Moto {
  endpoint: string;
  stop(): Promise<void>;
}

/** An empty moto. It takes seconds to load its services, so each Jest worker has one to reuse. */
export async function emptyMoto(): Promise<Moto> {
  const endpoint = process.env[`UNWIND_LAB_MOTO_${process.env.JEST_WORKER_ID}`];
  if (!endpoint) return startMoto();
  const { ok } = await fetch(`${endpoint}/moto-api/reset`, { method: 'POST' });
  if (!ok) throw new Error(`moto at ${endpoint} could not be emptied`);
  return { endpoint, stop: async () => {} };
}

/** The moto AWS emulator on loopback. */
export async function startMoto(): Promise<Moto> {
  const folder = scratchFolder('moto');
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  const program = await startProgram(tool('moto_server'), ['-H', '127.0.0.1', '-p', `${port}`], {
    log: join(folder, 'moto.log'),
    env: { ...process.env, ...LAB_AWS_ENV, MOTO_EC2_LOAD_DEFAULT_AMIS: 'false' },
    ready: () => answers(`${endpoint}/moto-api/data.json`),
  });
  return {
    endpoint,
    async stop() {
      await program.stop();
      removeFolder(folder);
    },
  };
}
