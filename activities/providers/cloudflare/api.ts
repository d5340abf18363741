// The one place that sends a Cloudflare token.
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { withinBudget, type Budget } from '../budget.ts';
import { AccountRequests } from '../requests.ts';
import { CloudflareError, explanationIn } from './errors.ts';
import type { CloudflareAccount } from './settings.ts';

/** Cloudflare allows a user 1,200 requests in five minutes. This leaves 300 for external-dns. */
const RATE = { requests: 180, perMs: 60_000 };
const TRIES = 4;
/** A longer wait is an error, so that the run can say what it is waiting for. */
const LONGEST_WAIT_MS = 10_000;

export interface Call<T> {
  method?: 'GET' | 'POST' | 'DELETE';
  /** Under the endpoint. No link in a reply is ever followed. */
  path: string;
  query?: Record<string, string>;
  body?: object;
  result: z.ZodType<T>;
  /** Its place in the budget was taken with `reserve`. */
  reserved?: boolean;
}

const PageInfo = z
  .object({ total_count: z.number(), total_pages: z.number(), per_page: z.number() })
  .partial();

export interface Reply<T> {
  result: T;
  result_info?: z.infer<typeof PageInfo> | null;
}

interface Answer {
  status: number;
  retryAfter: string | null;
  text: string;
}

export class CloudflareApi {
  readonly name: string;
  readonly #account: CloudflareAccount;
  readonly #endpoint: string;
  readonly #requests: AccountRequests;
  readonly #budget: Budget;
  /** After a 429, all of the account's teardowns hold back. */
  #throttled?: { until: number; error: CloudflareError };

  constructor(name: string, account: CloudflareAccount) {
    this.name = name;
    this.#account = account;
    this.#endpoint = account.endpoint ?? 'https://api.cloudflare.com/client/v4';
    this.#requests = new AccountRequests(name);
    // The limit is the user's, and two tokens can be one user's.
    this.#budget = { ...RATE, key: this.#endpoint, scale: account.budgetScale };
  }

  /** Waits for the budget now, so that a deletion does not wait for it after its last check. */
  async reserve(requests: number, signal: AbortSignal): Promise<void> {
    for (let taken = 0; taken < requests; taken++)
      await withinBudget(this.#budget, signal, async () => {});
  }

  async send<T>(call: Call<T>, signal: AbortSignal): Promise<Reply<T>> {
    const { method = 'GET' } = call;
    for (let tries = 1; ; tries++) {
      // What was read before a wait may have changed, so a write is left to its caller to repeat.
      await this.#holdBack(method === 'GET' ? LONGEST_WAIT_MS : 0, signal);
      const answer = await this.#sendOnce(call, signal);
      const reply = this.#read(call, answer);
      if (!(reply instanceof CloudflareError)) return reply;
      const backoffMs = 250 * 2 ** (tries - 1);
      if (answer.status === 429) {
        const until = Date.now() + (waitAskedBy(answer) ?? 4 * backoffMs);
        if (until > (this.#throttled?.until ?? 0)) this.#throttled = { until, error: reply };
      }
      const mayPass = answer.status === 429 || answer.status >= 500;
      if (!mayPass || method !== 'GET' || tries === TRIES) throw reply;
      if (answer.status !== 429) await sleep(backoffMs, undefined, { signal });
    }
  }

  async #holdBack(longestMs: number, signal: AbortSignal): Promise<void> {
    while (this.#throttled && this.#throttled.until > Date.now()) {
      const { until, error } = this.#throttled;
      if (until - Date.now() > longestMs) {
        const time = new Date(until).toISOString();
        throw new CloudflareError(`${error.message} Nothing more is sent until ${time}.`, 429);
      }
      await sleep(until - Date.now(), undefined, { signal });
    }
  }

  #sendOnce(call: Call<unknown>, caller: AbortSignal): Promise<Answer> {
    const { method, path, query, body, reserved } = call;
    const url = new URL(this.#endpoint + path);
    url.search = new URLSearchParams(query).toString();
    const request = async (signal: AbortSignal): Promise<Answer> => {
      try {
        const response = await fetch(url, {
          method,
          headers: {
            authorization: `Bearer ${this.#account.token}`,
            'user-agent': 'unwind',
            ...(body && { 'content-type': 'application/json' }),
          },
          body: body && JSON.stringify(body),
          redirect: 'manual',
          signal,
        });
        const { status, headers } = response;
        return { status, retryAfter: headers.get('retry-after'), text: await response.text() };
      } catch (error) {
        signal.throwIfAborted();
        const { code = 'the connection failed' } =
          NetworkFailure.safeParse(error).data?.cause ?? {};
        throw new CloudflareError(
          `Cloudflare did not answer at ${url.host} for the account ${this.name} (${code}).`,
        );
      }
    };
    const send = () => this.#requests.send('Cloudflare', caller, request);
    return reserved ? send() : withinBudget(this.#budget, caller, send);
  }

  #read<T>(call: Call<T>, { status, text }: Answer): Reply<T> | CloudflareError {
    const { method = 'GET', path, result } = call;
    const json = parseJson(text);
    const envelope = z.object({
      success: z.literal(true).optional(),
      result,
      result_info: PageInfo.nullish(),
    });
    const reply = status >= 200 && status < 300 ? envelope.safeParse(json).data : undefined;
    if (reply) return reply;
    const { said, codes } = explanationIn(status, json, text, this.#account.token);
    const message = `Cloudflare answered ${status} to ${method} ${path} for the account ${this.name}: ${said}`;
    return new CloudflareError(message, status, codes);
  }
}

const NetworkFailure = z.object({ cause: z.object({ code: z.string().optional() }) });

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** `Retry-After` holds seconds or a date. Cloudflare blocks for five minutes at most. */
function waitAskedBy({ retryAfter }: Answer): number | undefined {
  if (!retryAfter) return undefined;
  const ms = Number(retryAfter) * 1000;
  const asked = Number.isNaN(ms) ? Date.parse(retryAfter) - Date.now() : ms;
  return Number.isNaN(asked) ? undefined : Math.min(asked, 5 * 60_000);
}
