import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { Agent, createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { loopbackCertificate } from '../lab/certificate.ts';
import type { LabCluster } from '../lab/kubernetes.ts';
import { scratchFolder } from '../lab/process.ts';
import type { Random } from './random.ts';

/** One listing of the cluster is about a hundred reads, so even this breaks many of them. */
const READ_FAULTS = 0.02;
const WRITE_FAULTS = 0.15;
const STALL_MS = 1000;

/** Stands before the lab's API server, and throttles, fails, stalls, or loses the reply. */
export async function startFlakyProxy(
  cluster: LabCluster,
  random: Random,
  count: (fault: string) => void,
) {
  const { cert, key } = loopbackCertificate(scratchFolder('proxy'));
  const agent = new Agent({ ca: cluster.ca, keepAlive: true });
  const server = createServer({ cert, key }, (incoming, reply) => {
    const { method, headers, url = '' } = incoming;
    const fault =
      random.chance(method === 'GET' ? READ_FAULTS : WRITE_FAULTS) &&
      random.pick(['429', '5xx', 'stall', 'lost reply']);
    if (fault) count(`Kubernetes ${fault}`);
    if (fault === '429')
      return void reply.writeHead(429, { 'retry-after': '1' }).end('Too many requests');
    if (fault === '5xx')
      return void reply.writeHead(random.pick([500, 502, 503, 504])).end('Injected');
    if (fault === 'stall') return void setTimeout(() => reply.destroy(), STALL_MS);

    const outgoing = request(cluster.server + url, { method, headers, agent }, (answer) => {
      if (fault) return void answer.resume().once('end', () => reply.destroy());
      answer
        .on('error', () => reply.destroy())
        .pipe(reply.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    reply.once('close', () => reply.writableFinished || outgoing.destroy());
    incoming.pipe(outgoing.on('error', () => reply.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const kubeconfig = cluster.writeKubeconfig(
    'flaky',
    cluster.token,
    `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
  );
  writeFileSync(kubeconfig, readFileSync(kubeconfig, 'utf8').replace(btoa(cluster.ca), btoa(cert)));
  return {
    kubeconfig,
    stop() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}
