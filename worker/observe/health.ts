import { once } from 'node:events';
import { createServer } from 'node:http';
import { parseAddress } from '../../model/config/address.ts';
import { messageOf } from '../../model/errors.ts';
import type { Part } from '../part.ts';
import { processMetrics } from './metrics.ts';

const JSON_TYPE = 'application/json';

/** A worker's `/healthz`, `/readyz` and `/metrics`. It has no other route, and needs no token. */
export async function startHealthServer(
  listen: string,
  isReady: () => Promise<boolean>,
): Promise<Part> {
  const answer = async (path: string | undefined): Promise<[number, string, string]> => {
    if (path === '/metrics') {
      return [200, processMetrics.contentType, await processMetrics.metrics()];
    }
    if (path !== '/healthz' && path !== '/readyz') return [404, JSON_TYPE, '{"status":"unknown"}'];
    const ok = path === '/healthz' || (await isReady());
    return [ok ? 200 : 503, JSON_TYPE, JSON.stringify({ status: ok ? 'ok' : 'unavailable' })];
  };
  const server = createServer(({ url }, reply) => {
    answer(url?.split('?')[0]).then(
      ([status, type, body]) => reply.writeHead(status, { 'content-type': type }).end(body),
      () => reply.writeHead(500).end(),
    );
  });
  try {
    await once(server.listen(parseAddress(listen)), 'listening');
  } catch (cause) {
    throw new Error(`workerListen: cannot use ${listen}: ${messageOf(cause)}`, { cause });
  }
  return { stop: () => server.close().closeAllConnections() };
}
