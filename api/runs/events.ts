import { addAbortListener } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { resultDoc } from '../../activities/archive/documents.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { RunEvent, RunRequest, RunStatus } from '../../model/run.ts';
import { EVENTS_QUERY } from '../../workflows/contract.ts';
import { followHistory } from './changes.ts';
import type { ApiContext } from './context.ts';
import { statusOf } from './status.ts';
import { query } from './workflow.ts';

const KEEP_ALIVE_MS = 5000;
const RETRY_MS = 1000;

/** The run's events after `seq`, as server-sent events, until it ends or `signal` aborts. */
export async function* eventStream(
  context: ApiContext,
  request: RunRequest,
  seq: number,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const news = { advanced: false, lost: true };
  const ended = new AbortController();
  let alarm = new AbortController();
  // Not AbortSignal.any: Node keeps such a signal for as long as it has a listener, aborted or not.
  using _leaving = addAbortListener(signal, () => {
    ended.abort();
    alarm.abort();
  });
  void followHistory(context, request, ended.signal, (change) => {
    news[change] = true;
    alarm.abort();
  });

  try {
    for (let sentAt = 0; !signal.aborted;) {
      const { advanced, lost } = news;
      Object.assign(news, { advanced: false, lost: false });
      alarm = new AbortController();
      const { events, status } =
        advanced || lost ? await readEvents(context, request, seq, lost) : { events: [] };
      const frames = (events ?? [])
        .map((event) => `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`)
        .join('');
      if (status && hasEnded(status.state)) {
        const { state, message } = status;
        yield `${frames}event: end\ndata: ${JSON.stringify({ state, message })}\n\n`;
        return;
      }
      if (frames || Date.now() - sentAt >= KEEP_ALIVE_MS) {
        yield frames || ': still running\n\n';
        sentAt = Date.now();
      }
      seq = events?.at(-1)?.seq ?? seq;
      news.advanced ||= !events;
      const pause = events ? sentAt + KEEP_ALIVE_MS - Date.now() : RETRY_MS;
      await sleep(Math.max(1, pause), undefined, { signal: alarm.signal }).catch(() => {});
    }
  } finally {
    ended.abort();
  }
}

/** No `events`: no worker answered. */
async function readEvents(
  context: ApiContext,
  request: RunRequest,
  seq: number,
  thorough: boolean,
): Promise<{ events?: RunEvent[]; status?: RunStatus }> {
  const archived = async () => {
    const result = await context.archive.skippingDamaged().find(resultDoc(request.id));
    return result && { ...result, events: result.events.filter((event) => event.seq > seq) };
  };
  const result = await archived();
  if (result) return result;

  const events =
    (await query<RunEvent[] | null>(context, request, EVENTS_QUERY, seq, request.id).catch(
      () => null,
    )) ?? undefined;
  if (events && !thorough) return { events };
  const status = await statusOf(context, request);
  if (!hasEnded(status.state)) return { events };
  return (await archived()) ?? { events: [], status };
}
