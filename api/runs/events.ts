import { setTimeout as sleep } from 'node:timers/promises';
import { resultDoc } from '../../activities/archive/documents.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { RunEvent, RunRequest, RunStatus } from '../../model/run.ts';
import { EVENTS_QUERY } from '../../workflows/contract.ts';
import { workflowIdOf } from '../../workflows/ids.ts';
import type { Context } from './context.ts';
import { statusOf } from './status.ts';
import { query } from './workflow.ts';

const BRISK_MS = 250;
const IDLE_MS = 1000;
const KEEP_ALIVE_MS = 5000;

/** The run's events after `seq`, as server-sent events, until it ends or `signal` aborts. */
export async function* eventStream(
  context: Context,
  request: RunRequest,
  seq: number,
  signal: AbortSignal,
): AsyncGenerator<string> {
  let pause = BRISK_MS;
  let sentAt = 0;
  // A long poll, so that the end is told at once however slow the polling has become.
  const closed = new AbortController();
  const handle = context.temporal.workflow.getHandle(workflowIdOf(request));
  void context.temporal
    .withAbortSignal(signal, () => handle.result())
    .then(
      () => closed.abort(),
      () => {},
    );
  let toldOfClose = false;
  while (!signal.aborted) {
    const due = Date.now() - sentAt > KEEP_ALIVE_MS;
    const { events, status } = await look(context, request, seq, due);
    const frames = events.map((event) => `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`);
    if (status && hasEnded(status.state)) {
      const { state, message } = status;
      yield `${frames.join('')}event: end\ndata: ${JSON.stringify({ state, message })}\n\n`;
      return;
    }
    if (frames.length > 0 || due) {
      yield frames.join('') || ': still running\n\n';
      sentAt = Date.now();
    }
    seq = events.at(-1)?.seq ?? seq;
    pause = events.length > 0 ? BRISK_MS : Math.min(pause * 1.1, IDLE_MS);
    const wake = toldOfClose ? signal : AbortSignal.any([signal, closed.signal]);
    await sleep(pause, undefined, { signal: wake }).catch(() => (toldOfClose = true));
  }
}

async function look(
  context: Context,
  request: RunRequest,
  seq: number,
  thorough: boolean,
): Promise<{ events: RunEvent[]; status?: RunStatus }> {
  const archived = async () => {
    const result = await context.archive.find(resultDoc(request.id));
    return result && { ...result, events: result.events.filter((event) => event.seq > seq) };
  };
  const result = await archived();
  if (result) return result;

  const events = await query<RunEvent[]>(context, request, EVENTS_QUERY, seq).catch(() => {});
  if (events?.length === 0 && !thorough) return { events };
  // Events do not say whose they are. If this run is still open afterwards, they were its own.
  const status = await statusOf(context, request);
  if (!hasEnded(status.state)) return { events: events ?? [] };
  return (await archived()) ?? { events: [], status };
}
