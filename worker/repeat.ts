import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from './log.ts';

interface Repetition {
  everyMs: number;
  /** Logged when the work begins to fail, and not each time. */
  failure: string;
  log: Logger;
  signal: AbortSignal;
}

/** Does the work now, and again after each pause. The function that it returns cuts one pause short. */
export function repeat(
  { everyMs, failure, log, signal }: Repetition,
  work: () => Promise<void>,
): () => void {
  let pause = new AbortController();
  signal.addEventListener('abort', () => pause.abort());
  void (async () => {
    for (let failing = false; !signal.aborted;) {
      pause = new AbortController();
      try {
        await work();
        failing = false;
      } catch (err) {
        if (!failing && !signal.aborted) log.warn({ err }, failure);
        failing = true;
      }
      await sleep(everyMs, undefined, { signal: pause.signal }).catch(() => {});
    }
  })();
  return () => pause.abort();
}
