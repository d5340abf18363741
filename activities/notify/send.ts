import { createHmac } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/activity';
import type { Sink } from '../../model/config/notifications.ts';
import type { Event } from '../../model/notify/event.ts';
import { slackMessage } from '../../model/notify/slack.ts';

export interface Message {
  /** The sink's name: the only thing about it that an error may say. */
  name: string;
  sink: Sink;
  /** The same for every attempt, so that a receiver can drop repeats. */
  id: string;
  event: Event;
}

const TIMEOUT_MS = 15_000;
const LONGEST_PAUSE_S = 3600;
const GONE = 410;

export async function send({ name, sink, id, event }: Message, signal: AbortSignal): Promise<void> {
  const body = JSON.stringify(sink.type === 'slack' ? slackMessage(event, sink) : event);
  const signed = sink.type === 'webhook' && signatureHeaders(sink.secret, id, Date.now(), body);
  await post({ name, url: sink.url, body, headers: signed || {} }, signal);
}

/** One attempt, which fails as Temporal's retries understand. No error quotes the URL. */
export async function post(
  { name, url, body, headers }: { name: string; url: string; body: string; headers?: object },
  signal: AbortSignal,
): Promise<void> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'user-agent': 'unwind', ...headers },
    body,
    redirect: 'manual',
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
  }).catch((error: Error) => {
    // Its message, like the body of a reply, may quote the URL.
    const code = (error.cause as NodeJS.ErrnoException | undefined)?.code ?? error.name;
    throw ApplicationFailure.retryable(`The sink ${name} did not answer (${code}).`);
  });
  await response.body?.cancel().catch(() => {});
  if (response.ok) return;
  const pauseS = Math.min(LONGEST_PAUSE_S, Number(response.headers.get('retry-after')));
  throw ApplicationFailure.create({
    message: `The sink ${name} answered ${response.status}.`,
    nonRetryable: response.status === GONE,
    nextRetryDelay: pauseS >= 1 ? Math.ceil(pauseS) * 1000 : undefined,
  });
}

/** As the Standard Webhooks specification has them. */
export function signatureHeaders(secret: string, id: string, nowMs: number, body: string) {
  const timestamp = String(Math.floor(nowMs / 1000));
  const key = Buffer.from(secret.slice('whsec_'.length), 'base64');
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
  };
}
