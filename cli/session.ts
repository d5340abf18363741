import { UnwindClient } from '../api/client.ts';
import { Problem } from '../api/problem.ts';
import { Unreachable } from '../api/transport.ts';
import { BadInput } from '../model/errors.ts';
import { listOf } from '../model/text.ts';
import type { OutputOptions } from './output.ts';
import { INTERRUPTED, stopRequested } from './signals.ts';
import type { Need, Session } from './session-types.ts';

export interface SessionOptions extends OutputOptions {
  context?: string;
  kubeconfig?: string;
}

const DEFAULT_URL = 'http://127.0.0.1:8080';

/** Runs a command against the server, or with `--context` against one that it starts itself. */
export async function withSession(
  options: SessionOptions,
  need: Need,
  work: (session: Session) => Promise<void>,
): Promise<void> {
  const interruption = new AbortController();
  const interrupted = stopRequested().then(() => {
    interruption.abort();
    process.exitCode = INTERRUPTED;
  });
  const session = await openSession(options, need, interruption.signal);
  try {
    if (interruption.signal.aborted) return;
    await Promise.race([work(session), interrupted, session.failure ?? interrupted]);
  } catch (error) {
    throw options.context === undefined ? withHint(error) : error;
  } finally {
    await session.close();
  }
}

async function openSession(
  { context, kubeconfig }: SessionOptions,
  need: Need,
  interrupted: AbortSignal,
): Promise<Session> {
  if (context !== undefined) {
    const { openLocalSession } = await import('./local/session.ts');
    return openLocalSession({ context, kubeconfig }, need, interrupted);
  }
  if (kubeconfig !== undefined) {
    throw new BadInput("--kubeconfig: needs --context; the file's current context is never used");
  }
  const nothing = async () => {};
  const api = serverClient();
  return { api, flags: '', interrupted, isHost: () => false, resume: nothing, close: nothing };
}

/** The cluster that a command means when it names none. */
export async function onlyCluster(): Promise<string> {
  const { items } = await serverClient()
    .clusters()
    .catch((error: unknown) => {
      throw withHint(error);
    });
  const [only, ...others] = items.map(({ name }) => name);
  if (only !== undefined && others.length === 0) return only;
  const known = only === undefined ? 'none' : listOf([only, ...others], 10);
  throw new BadInput(`cluster: is required; give --cluster (the server has ${known})`);
}

function serverClient(): UnwindClient {
  const url = process.env.UNWIND_URL?.trim() || DEFAULT_URL;
  const token = process.env.UNWIND_TOKEN?.trim();
  if (!/^https?:\/\/[^?#]+$/i.test(url) || !URL.canParse(url)) {
    throw new BadInput(`UNWIND_URL: must be a URL such as ${DEFAULT_URL}`);
  }
  if (token && !/^[!-~]+$/.test(token)) {
    throw new BadInput('UNWIND_TOKEN: must be printable ASCII with no spaces');
  }
  return new UnwindClient({ url, token });
}

function withHint(error: unknown): unknown {
  if (error instanceof Unreachable) {
    error.message += '\nStart `unwind serve`, set UNWIND_URL, or give --context to need no server.';
  } else if (error instanceof Problem && error.status === 401) {
    error.message += '. Set UNWIND_TOKEN.';
  }
  return error;
}
