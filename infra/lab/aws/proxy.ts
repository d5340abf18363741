import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { readCall, type Call, type Guard, type Reply } from './call.ts';
import { createFaults } from './faults.ts';

export interface SeenCall {
  service: string;
  action: string;
  /** The path and the decoded body, which hold the ids and names that the call was about. */
  detail: string;
  status: number;
}

/** A loopback server that passes each call through the guards, in order, and then to moto. */
export async function startProxy(motoEndpoint: string, guards: Guard[]) {
  const calls: SeenCall[] = [];
  const faults = createFaults();
  const guarded = guards.reduceRight<(call: Call) => Promise<Reply>>(
    (next, guard) => (call: Call) => guard(call, next),
    (call: Call) => forward(motoEndpoint, call),
  );
  const recorded = async (call: Call) => {
    const reply = await guarded(call);
    const { service, action, url, params, body } = call;
    const detail = `${decodeURIComponent(url.pathname)} ${[...params.values()].join(' ') || body}`;
    calls.push({ service, action, detail, status: reply.status });
    return reply;
  };
  const server = createServer((request, response) => {
    readCall(request)
      .then((call) => faults.apply(call, recorded))
      .then((reply) =>
        reply
          ? response.writeHead(reply.status, reply.headers).end(reply.body)
          : response.destroy(),
      )
      .catch((error: unknown) => response.writeHead(502).end(String(error)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    calls,
    inject: (...args: Parameters<typeof faults.inject>) => faults.inject(...args),
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}

async function forward(endpoint: string, { method, url, headers, body }: Call): Promise<Reply> {
  const reply = await fetch(`${endpoint}${url.pathname}${url.search}`, {
    method,
    headers,
    body: body || undefined,
  });
  const kept = [...reply.headers].filter(([name]) => /^(content-type|location|x-amz)/.test(name));
  return { status: reply.status, headers: Object.fromEntries(kept), body: await reply.text() };
}
