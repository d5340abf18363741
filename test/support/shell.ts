// What the tests of the API and the CLI share.
import { request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Manifest } from '../../infra/lab/kube-admin.ts';
import type { LabCluster } from '../../infra/lab/kubernetes.ts';

export interface Sent {
  token?: string;
  /** An object is sent as JSON, and bytes or text as they are. */
  body?: unknown;
  headers?: Record<string, string>;
}

/** A bare HTTP call. Unlike fetch, it sends whatever Host and Origin it is given. */
export async function send(url: string, method: string, { token, body, headers }: Sent = {}) {
  const raw = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  const all = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(body !== undefined && { 'content-type': 'application/json' }),
    ...headers,
  };
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method, headers: all, agent: false }, resolve).on('error', reject).end(raw);
  });
  const content = await text(reply);
  const json = reply.headers['content-type']?.includes('json') ? JSON.parse(content) : undefined;
  return { status: reply.statusCode, headers: reply.headers, text: content, json };
}

/** A namespace with one ConfigMap, which is returned. When `stuck`, nobody serves its finalizer. */
export function environment({ admin }: LabCluster, name: string, stuck = false): Promise<Manifest> {
  const finalizers = stuck ? ['example.com/cleanup'] : [];
  return admin.create(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name } },
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'data', namespace: name, finalizers },
    },
  );
}
