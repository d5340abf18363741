// Long-running operations: each ends by itself, whether or not anyone asks after it.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal, type Json } from '../json-api.ts';
import { notFound, parentOf, pathIn } from './store.ts';

export interface Work {
  /** The path of what it acts on. */
  target: string;
  finish(): void | Promise<void>;
  /** The fields that its API adds to an operation that has failed. */
  failed(refusal: Refusal): Json;
}

export function createOperations(tuning: { operationMs: number }) {
  const operations = new Map<string, Json>();
  const running = new Set<string>();
  const holds = new Map<string, Promise<void>>();
  const failures = new Map<string, Refusal>();

  async function run(work: Work): Promise<Json> {
    await sleep(tuning.operationMs);
    await holds.get(work.target);
    try {
      const failure = failures.get(work.target);
      failures.delete(work.target);
      if (failure) throw failure;
      await work.finish();
      return {};
    } catch (cause) {
      return work.failed(
        cause instanceof Refusal ? cause : new Refusal(500, 'internalError', String(cause)),
      );
    } finally {
      running.delete(work.target);
    }
  }

  return {
    start(work: Work, fields: Json): Json {
      const name = `operation-${randomUUID()}`;
      const operation = { name, status: 'RUNNING', ...fields };
      operations.set(`${parentOf(parentOf(work.target))}/operations/${name}`, operation);
      running.add(work.target);
      void run(work).then((result) => Object.assign(operation, result, { status: 'DONE' }));
      return operation;
    },

    poll(path: string): Json {
      const operation = operations.get(path);
      if (!operation) throw notFound(path);
      return operation;
    },

    all: () => [...operations.values()],
    isRunningOn: (target: string) => running.has(target),
    /** As Google does after some days. */
    forget: () => operations.clear(),

    /** Keeps operations on a resource running until the returned function is called. */
    hold(target: string): () => void {
      const { promise, resolve } = Promise.withResolvers<void>();
      holds.set(pathIn(target), promise);
      return resolve;
    },

    /** The next operation on a resource is accepted, and then is `DONE` with this error. */
    fail(target: string, reason: string, message: string, status = 400): void {
      failures.set(pathIn(target), new Refusal(status, reason, message));
    },
  };
}
