import pLimit from 'p-limit';
import { messageOf, Refused } from '../../model/errors.ts';
import type { Act, ActResult } from '../../model/execution/ledger.ts';
import { cancellationDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { KubeError } from '../kubernetes/api.ts';
import type { Journal } from './journal.ts';
import { send, type WriteRequest } from './send.ts';

export interface Write {
  act: Act;
  request: WriteRequest;
}

const BATCH = 200;
const AT_ONCE = 16;
/** While it writes, a cancellation must be heard sooner than the usual heartbeats allow. */
const LISTEN_MS = 1000;

/** Journals each batch before sending it and its results after. A cancellation stops it between writes. */
export async function perform(
  context: ActivityContext,
  runId: string,
  journal: Journal,
  writes: Write[],
): Promise<ActResult[]> {
  const { archive, signal } = context;
  const all: ActResult[] = [];
  using _listening = setInterval(() => context.heartbeat?.(), LISTEN_MS);
  for (let start = 0; start < writes.length; start += BATCH) {
    // The API writes this before it answers, which is sooner than Temporal can reach an activity.
    if (signal.aborted || (await archive.find(cancellationDoc(runId)))) break;
    const batch = writes.slice(start, start + BATCH);
    await journal.append({ acts: batch.map(({ act }) => act) });
    const results = await pLimit(AT_ONCE).map(batch, async (write): Promise<ActResult> => {
      const { id } = write.act;
      if (signal.aborted) return { id, outcome: 'stale' };
      try {
        const outcome = await send(write.request, signal);
        if (typeof outcome === 'string') return { id, outcome };
        return 'waiting' in outcome
          ? { id, outcome: 'waiting', message: outcome.waiting, memo: outcome.memo }
          : { id, outcome: 'done', ...outcome };
      } catch (error) {
        return { id, outcome: outcomeOf(error), message: messageOf(error) };
      }
    });
    await journal.append({ results });
    all.push(...results);
  }
  signal.throwIfAborted();
  return all;
}

function outcomeOf(error: unknown): ActResult['outcome'] {
  if (error instanceof Refused) return 'final';
  const { statusCode, $metadata, name } = error as {
    statusCode?: number;
    name?: string;
    $metadata?: { httpStatusCode?: number };
  };
  const status =
    error instanceof KubeError ? error.status : (statusCode ?? $metadata?.httpStatusCode ?? 0);
  if (/throttl|limitexceeded|priorrequest/i.test(name ?? '') || [401, 408, 429].includes(status))
    return 'unknown';
  return (status >= 400 && status < 500) || /webhook/.test(messageOf(error))
    ? 'rejected'
    : 'unknown';
}
