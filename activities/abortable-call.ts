import { addAbortListener } from 'node:events';
import type { Client } from '@temporalio/client';

/**
 * Temporal's client never removes its listener from a signal, and that listener holds the call and
 * its answer. So each call gets a signal of its own, which is forgotten with it.
 */
export async function abortableCall<T>(
  temporal: Client,
  signal: AbortSignal,
  call: () => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const own = new AbortController();
  using _listening = addAbortListener(signal, () => own.abort(signal.reason));
  return await temporal.withAbortSignal(own.signal, call);
}
