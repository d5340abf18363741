import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { eventually } from './process.ts';

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    uid?: string;
    resourceVersion?: string;
    deletionTimestamp?: string;
    finalizers?: string[];
    [field: string]: unknown;
  };
  [field: string]: unknown;
}

class RequestFailed extends Error {
  readonly status: number;
  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/**
 * The lab's own Kubernetes client. It shares no code with the product's, so that a fault in one
 * cannot hide behind the same fault in the other.
 */
export class KubeAdmin {
  readonly #plurals = new Map<string, string>();
  readonly #agent: Agent;
  readonly #server: string;
  readonly #token: string;

  constructor(server: string, ca: string, token: string) {
    this.#server = server;
    this.#token = token;
    this.#agent = new Agent({ ca, keepAlive: true, maxSockets: 16 });
  }

  async request<T = Manifest>(method: string, path: string, body?: unknown): Promise<T> {
    const reply = await this.text(method, path, body);
    return (reply.startsWith('{') ? JSON.parse(reply) : reply) as T;
  }

  /** The reply as it was sent, with no number rounded. */
  async text(method: string, path: string, body?: unknown): Promise<string> {
    const payload = body === undefined ? '' : JSON.stringify(body);
    const headers = {
      authorization: `Bearer ${this.#token}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'content-length': Buffer.byteLength(payload),
    };
    const { status, reply } = await new Promise<{ status: number; reply: string }>((done, fail) => {
      request(this.#server + path, { method, headers, agent: this.#agent }, (response) => {
        text(response).then((reply) => done({ status: response.statusCode ?? 0, reply }), fail);
      })
        .on('error', fail)
        .end(payload);
    });
    if (status >= 300) throw new RequestFailed(status, `${method} ${path}: ${status} ${reply}`);
    return reply;
  }

  /** Creates the objects in turn, and returns the last as the server stored it. */
  async create(first: Manifest, ...rest: Manifest[]): Promise<Manifest> {
    const { apiVersion, kind, metadata } = first;
    const path = await this.#collection(apiVersion, kind, metadata.namespace);
    const created = await this.request('POST', path, first);
    const [next, ...others] = rest;
    return next ? this.create(next, ...others) : created;
  }

  /** The object as it is now, or undefined when the server says that there is none. */
  async get(object: Manifest): Promise<Manifest | undefined> {
    try {
      return await this.request('GET', await this.#path(object));
    } catch (error) {
      if (error instanceof RequestFailed && error.status === 404) return undefined;
      throw error;
    }
  }

  /** True when the object exists and nobody has asked for its deletion. */
  async intact(object: Manifest): Promise<boolean> {
    const found = await this.get(object);
    return found !== undefined && !found.metadata.deletionTimestamp;
  }

  async list(apiVersion: string, kind: string, namespace?: string): Promise<Manifest[]> {
    const path = await this.#collection(apiVersion, kind, namespace);
    const { items } = await this.request<{ items: Manifest[] }>('GET', path);
    return items.map((item) => ({ ...item, apiVersion, kind }));
  }

  async patch(object: Manifest, change: unknown, subresource?: string): Promise<Manifest> {
    const path = await this.#path(object);
    return this.request('PATCH', subresource ? `${path}/${subresource}` : path, change);
  }

  async delete(object: Manifest): Promise<void> {
    await this.request('DELETE', await this.#path(object));
  }

  async serviceAccountToken(namespace: string, name: string): Promise<string> {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
    return (await this.request<{ status: { token: string } }>('POST', path, { spec: {} })).status
      .token;
  }

  close(): void {
    this.#agent.destroy();
  }

  async #path({ apiVersion, kind, metadata }: Manifest): Promise<string> {
    return `${await this.#collection(apiVersion, kind, metadata.namespace)}/${metadata.name}`;
  }

  async #collection(apiVersion: string, kind: string, namespace?: string): Promise<string> {
    const base = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    const key = `${apiVersion}/${kind}`;
    // A new CRD takes a moment to reach discovery.
    const plural =
      this.#plurals.get(key) ??
      (await eventually(`${key} to be served`, async () => {
        const { resources } = await this.request<{ resources: { name: string; kind: string }[] }>(
          'GET',
          base,
        );
        return resources.find((found) => found.kind === kind && !found.name.includes('/'))?.name;
      }));
    this.#plurals.set(key, plural);
    return `${base}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
  }
}
