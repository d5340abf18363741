// Bounds an account's requests, in number and in time.

import pLimit from 'p-limit';

const REQUESTS_AT_ONCE = 8;
/** Short enough that a run names a silent cloud within 15 s. */
const TIMEOUT_MS = 8000;
/** The time-out for an account that has shown itself to be slow, and not silent. */
const SLOW_TIMEOUT_MS = 60_000;
const SLOW_FOR_MS = 10 * 60_000;
/** After a time-out, the requests behind it fail at once and do not each wait out their own. */
const FAIL_FAST_MS = 5000;

/** No SDK retries this error, so the run reports it and then tries again itself. */
export class NoAnswer extends Error {
  override name = 'NoAnswer';
}

export class AccountRequests {
  readonly #account: string;
  readonly #limit = pLimit(REQUESTS_AT_ONCE);
  readonly #silent = new Map<string, { error: NoAnswer; until: number }>();
  readonly #answeredAt = new Map<string, number>();
  #slowUntil = 0;

  constructor(account: string) {
    this.#account = account;
  }

  /** Sends one try of one request. `service` names whoever is to answer, such as `AWS EC2`. */
  send<T>(
    service: string,
    caller: AbortSignal | undefined,
    request: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    return this.#limit(() => {
      caller?.throwIfAborted();
      const silent = this.#silent.get(service);
      if (silent && Date.now() < silent.until) throw silent.error;
      return this.#timed(service, caller, request);
    });
  }

  /** A request that times out is left running, since a late answer shows that waiting pays. */
  #timed<T>(
    service: string,
    caller: AbortSignal | undefined,
    request: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const startedAt = Date.now();
    const timeoutMs = startedAt < this.#slowUntil ? SLOW_TIMEOUT_MS : TIMEOUT_MS;
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const connection = new AbortController();
    const abort = () => connection.abort(caller?.reason);
    caller?.addEventListener('abort', abort);

    let timedOut = false;
    const timeout = setTimeout(() => {
      timedOut = true;
      caller?.removeEventListener('abort', abort);
      reject(this.#noAnswer(service, startedAt, timeoutMs));
    }, timeoutMs);
    const cutOff = setTimeout(abort, SLOW_TIMEOUT_MS).unref();
    void request(connection.signal)
      .then((answer) => {
        this.#answeredAt.set(service, Date.now());
        this.#silent.delete(service);
        if (Date.now() - startedAt >= TIMEOUT_MS) this.#slowUntil = Date.now() + SLOW_FOR_MS;
        resolve(answer);
      }, reject)
      .finally(() => {
        clearTimeout(timeout);
        clearTimeout(cutOff);
        caller?.removeEventListener('abort', abort);
        if (timedOut) abort();
      });
    return promise;
  }

  #noAnswer(service: string, startedAt: number, timeoutMs: number): NoAnswer {
    const error = new NoAnswer(
      `The request to ${service} for the account ${this.#account} timed out: no answer came within ${timeoutMs / 1000} s.`,
    );
    if ((this.#answeredAt.get(service) ?? 0) <= startedAt) {
      this.#silent.set(service, { error, until: Date.now() + FAIL_FAST_MS });
    }
    return error;
  }
}
