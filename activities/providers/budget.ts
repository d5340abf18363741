// Keeps an account's request rate below its provider's limit, which controllers also draw on.
import pThrottle from 'p-throttle';

export interface Rate {
  requests: number;
  perMs: number;
}

/** For the whole process, since two of the config's accounts can be one account of the provider. */
const budgets = new Map<string, () => Promise<void>>();

/** Resolves when one more request fits. `key` names what the provider counts by. */
export async function spend(key: string, { requests, perMs }: Rate, signal?: AbortSignal) {
  signal?.throwIfAborted();
  const turn =
    budgets.get(key) ??
    pThrottle({ limit: requests, interval: perMs, strict: true })(async () => {});
  budgets.set(key, turn);
  const aborted = Promise.withResolvers<never>();
  const abort = () => aborted.reject(signal?.reason);
  signal?.addEventListener('abort', abort);
  try {
    await Promise.race([turn(), aborted.promise]);
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}
