import type { AddressInfo } from 'node:net';
import { messageOf } from '../model/errors.ts';
import type { Logger } from '../worker/log.ts';
import type { Part } from '../worker/part.ts';
import { createApp } from './app.ts';
import { listenAddress } from './auth.ts';
import type { ApiContext } from './runs/context.ts';

const DRAIN_MS = 3000;

export async function startApi(context: ApiContext, log: Logger): Promise<Part & { url: string }> {
  const address = listenAddress(context.config);
  const app = await createApp(context, log);
  await app.ready();
  try {
    await app.listen(address);
  } catch (cause) {
    throw new Error(`listen: cannot use ${context.config.listen}: ${messageOf(cause)}`, { cause });
  }
  const { port } = app.server.address() as AddressInfo;
  return {
    url: `http://${context.config.listen.replace(/\d+$/, String(port))}`,
    async stop() {
      const sweep = setInterval(() => app.server.closeIdleConnections(), 50);
      const deadline = setTimeout(() => app.server.closeAllConnections(), DRAIN_MS);
      await app.close();
      clearInterval(sweep);
      clearTimeout(deadline);
    },
  };
}
