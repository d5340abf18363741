import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as secureRequest } from 'node:https';
import { finished } from 'node:stream/promises';
import { messageOf } from '../../model/errors.ts';
import { placeholdersOf } from '../../model/hooks/choose.ts';
import type { HttpRun } from '../../model/hooks/configured.ts';
import { HookFailure } from '../../model/hooks/hook.ts';
import { specFor } from '../../model/stuck/group.ts';
import type { Attempt } from './attempt.ts';
import { keepEnd } from './output.ts';

/** It follows no redirect, which would carry its headers elsewhere. `fetch` would give up after 5m. */
export async function runHttp(call: HttpRun, attempt: Attempt): Promise<void> {
  const { context, request, hook, signal } = attempt;
  const { method, expectStatus } = call;
  const { name, cluster } = placeholdersOf(context.config, specFor(request.spec, hook.environment));
  const about = { environment: name, cluster, teardownId: request.id, hook: hook.target.name };
  const body =
    call.body ??
    (['GET', 'DELETE'].includes(method) ? '' : JSON.stringify({ ...about, when: hook.when }));
  const headers = {
    'user-agent': 'unwind',
    'idempotency-key': [request.id, hook.environment, hook.target.name].filter(Boolean).join('/'),
    ...(body && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) }),
    ...call.headers,
  };
  const url = new URL(call.url);
  const send = url.protocol === 'http:' ? plainRequest : secureRequest;
  const response = await new Promise<IncomingMessage>((done, fail) => {
    send(url, { method, headers, signal, agent: false }, done).on('error', fail).end(body);
  }).catch((error: unknown) => {
    throw new HookFailure(`${url.host} did not answer: ${messageOf(error)}`);
  });

  const output = keepEnd(response);
  await finished(response).catch(() => {
    throw new HookFailure(`The answer of ${url.host} was cut short.`, output());
  });
  const { statusCode = 0, statusMessage } = response;
  if (expectStatus?.includes(statusCode) ?? (statusCode >= 200 && statusCode < 300)) return;
  const redirect = response.headers.location ? ' A hook follows no redirect.' : '';
  throw new HookFailure(
    `${url.host} answered ${statusCode} ${statusMessage}.${redirect}`,
    output(),
  );
}
