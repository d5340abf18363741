// Runs a program that insists on listening on every interface, in a network that has only loopback.
import { once } from 'node:events';
import { connect, createServer, type NetConnectOpts, type Server } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { startProgram, type Program, type ProgramOptions } from './process.ts';

/** Passes each connection to `from` on to `to`. */
export async function relay(from: NetConnectOpts, to: NetConnectOpts): Promise<Server> {
  const server = createServer((client) => pipeline(client, connect(to), client, () => {}));
  await once(server.listen(from), 'listening');
  return server;
}

export const onLoopback = (port: number) => ({ host: '127.0.0.1', port });
export const socketFor = (folder: string, port: number) => ({ path: join(folder, `${port}.sock`) });

/**
 * The program reaches the given ports of this machine's loopback, through Unix sockets in `folder`,
 * and nothing else. Nothing can reach it. This needs Linux, with `unshare` and `ip`.
 */
export async function startIsolated(
  command: string,
  args: string[],
  { folder, ports, ...options }: ProgramOptions & { folder: string; ports: number[] },
): Promise<Program> {
  const relays = await Promise.all(
    ports.map((port) => relay(socketFor(folder, port), onLoopback(port))),
  );
  for (const server of relays) server.unref();
  const inside = join(import.meta.dirname, 'isolated-main.ts');
  const program = await startProgram(
    'unshare',
    [
      '--map-root-user',
      '--net',
      '--pid',
      '--kill-child',
      process.execPath,
      inside,
      folder,
      ports.join(),
      command,
      ...args,
    ],
    options,
  );
  return {
    ...program,
    async stop() {
      await program.stop();
      for (const server of relays) server.close();
    },
  };
}
