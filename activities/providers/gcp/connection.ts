// One account's way to Google: sign-in, request budgets, time-outs and retries.
import { setTimeout as sleep } from 'node:timers/promises';
import type { AuthClient } from 'google-auth-library';
import { messageOf } from '../../../model/errors.ts';
import { untilAborted } from '../../until-aborted.ts';
import { withinBudget } from '../budget.ts';
import { AccountRequests, NoAnswer } from '../requests.ts';
import { signIn } from './credentials.ts';
import { GoogleError, isThrottled } from './errors.ts';
import type { GcpAccount } from './settings.ts';

/** `requests` is for each ten seconds, and leaves most of the API's quota to the controllers. */
const SERVICES = {
  compute: { title: 'Compute Engine', root: 'compute/v1', requests: 100 },
  container: { title: 'GKE', root: 'v1', requests: 80 },
  dns: { title: 'Cloud DNS', root: 'dns/v1', requests: 40 },
  cloudasset: { title: 'Cloud Asset Inventory', root: 'v1', requests: 30 },
  cloudresourcemanager: { title: 'Resource Manager', root: 'v1', requests: 30 },
};
export type Service = keyof typeof SERVICES;
/** Compute's listings across all zones have a quota of their own, which is half as large. */
const AGGREGATED_REQUESTS = 60;

const RETRIES = 5;

export interface GoogleRequest {
  method: 'GET' | 'POST' | 'DELETE';
  service: Service;
  /** Encoded, and from `projects/` on. */
  path: string;
  query?: Record<string, string>;
  body?: object;
}

export class GcpConnection {
  readonly name: string;
  readonly account: GcpAccount;
  readonly #requests: AccountRequests;
  #client?: Promise<AuthClient>;

  constructor(name: string, account: GcpAccount) {
    this.name = name;
    this.account = account;
    this.#requests = new AccountRequests(name);
  }

  /** Returns the reply's JSON, or throws GoogleError. */
  async send(request: GoogleRequest, signal: AbortSignal): Promise<object> {
    const { method, path, query } = request;
    for (let tries = 0; ; tries++) {
      const { status, data, headers } = await this.#try(request, signal);
      if (status < 300 && typeof data === 'object' && data) return data;
      const error = new GoogleError(`${method} ${path}`, status, data);
      const repeatable = method === 'GET' || query?.requestId !== undefined;
      if (tries === RETRIES || !(isThrottled(error) || (status >= 500 && repeatable))) throw error;
      const backOff = (250 * 2 ** tries * (0.5 + Math.random())) / (this.account.budgetScale ?? 1);
      const asked = Number(headers.get('retry-after')) * 1000 || 0;
      await sleep(Math.min(Math.max(asked, backOff), 10_000), undefined, { signal });
    }
  }

  /** Not the cached token, which may be about to expire. */
  freshToken(signal: AbortSignal): Promise<string> {
    return this.#signedIn(signal, async () => {
      const { token } = await (await signIn(this.account)).getAccessToken();
      if (!token) throw new Error('Google gave no token');
      return token;
    });
  }

  async #try({ method, service, path, query, body }: GoogleRequest, caller: AbortSignal) {
    const { title, root, requests } = SERVICES[service];
    const { projectId, budgetScale: scale, endpoint } = this.account;
    const base = endpoint?.replace(/\/+$/, '') ?? `https://${service}.googleapis.com`;
    const url = `${base}/${root}/${path}`;
    const isAggregated = path.split('/')[2] === 'aggregated';
    const budget = {
      key: `${base} ${isAggregated ? 'aggregated' : service} ${projectId}`,
      requests: isAggregated ? AGGREGATED_REQUESTS : requests,
      perMs: 10_000,
      scale,
    };
    return withinBudget(budget, caller, async () => {
      const { client, headers } = await this.#signedIn(caller, async () => {
        const client = await (this.#client ??= signIn(this.account));
        return { client, headers: await client.getRequestHeaders() };
      });
      const reply = await this.#requests.send(title, caller, (signal) =>
        client.transporter
          .request<unknown>({
            url,
            method,
            headers,
            signal,
            params: query,
            data: body,
            responseType: 'json',
            redirect: 'manual',
            validateStatus: () => true,
          })
          .catch((error: unknown) => {
            signal.throwIfAborted();
            // The library's error holds the request and its token, so it is not kept as the cause.
            throw new Error(`${title} could not be reached: ${messageOf(error)}`);
          }),
      );
      // The token was revoked, or the key was replaced.
      if (reply.status === 401) this.#client = undefined;
      return reply;
    });
  }

  async #signedIn<T>(caller: AbortSignal, ask: () => Promise<T>): Promise<T> {
    try {
      return await this.#requests.send("Google's sign-in", caller, (signal) =>
        untilAborted(ask(), signal),
      );
    } catch (error) {
      caller.throwIfAborted();
      this.#client = undefined;
      if (error instanceof NoAnswer) throw error;
      // A JSON parser's message would quote the key.
      const why = error instanceof SyntaxError ? 'Its credentials are not JSON.' : messageOf(error);
      // oxlint-disable-next-line preserve-caught-error -- the library's error holds the credentials
      throw new Error(`The account ${this.name} could not sign in to Google Cloud: ${why}`);
    }
  }
}
