// Long-running operations: each ends by itself, whether or not anyone asks after it.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { equal, Refusal, SUBSCRIPTION, type Answer, type Json, type Stored } from './store.ts';

export interface Work {
  target: Stored;
  state: 'Updating' | 'Deleting';
  finish(): void | Promise<void>;
}

export type Operations = ReturnType<typeof createOperations>;

export function createOperations(origin: () => string, tuning: { retryAfterSeconds: number }) {
  const results = new Map<string, Json>();
  const holds = new Map<string, Promise<void>>();
  const failures = new Map<string, Json>();
  const retryAfter = () => ({ 'retry-after': `${tuning.retryAfterSeconds}` });

  async function run(work: Work): Promise<Json> {
    const key = work.target.id.toLowerCase();
    await sleep(30);
    await holds.get(key);
    let error = failures.get(key);
    failures.delete(key);
    try {
      if (!error) await work.finish();
    } catch (cause) {
      error = {
        code: cause instanceof Refusal ? cause.code : 'InternalError',
        message: String(cause),
      };
    }
    work.target.properties.provisioningState = error ? 'Failed' : 'Succeeded';
    return error ? { status: 'Failed', error } : { status: 'Succeeded' };
  }

  return {
    /** `header` is how the service says where to ask: resource groups give only a Location. */
    start(work: Work, header = 'azure-asyncoperation'): Record<string, string> {
      const style = header === 'location' ? 'operationResults' : 'operations';
      const path = `${SUBSCRIPTION}/${style}/${randomUUID()}`;
      work.target.properties.provisioningState = work.state;
      results.set(path, { status: 'InProgress' });
      void run(work).then((result) => results.set(path, result));
      return { [header]: `${origin()}${path}?api-version=2017-08-31`, ...retryAfter() };
    },

    poll(path: string): Answer {
      const result = results.get(path);
      if (!result) throw new Refusal(404, 'NotFound', 'There is no such operation.');
      if (path.includes('/operations/'))
        return { status: 200, body: result, headers: retryAfter() };
      if (result.error) return { status: 409, body: { error: result.error } };
      return { status: equal(result.status, 'Succeeded') ? 200 : 202, headers: retryAfter() };
    },

    /** Keeps operations on a resource in progress until the returned function is called. */
    hold(id: string): () => void {
      const { promise, resolve } = Promise.withResolvers<void>();
      holds.set(id.toLowerCase(), promise);
      return resolve;
    },

    /** The next operation on a resource is accepted, and then fails inside a 200 reply. */
    fail(id: string, error: Json): void {
      failures.set(id.toLowerCase(), error);
    },
  };
}
