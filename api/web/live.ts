// Hooks that keep data fresh. A hidden tab asks for nothing.
import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../model/errors.ts';
import type { RunEvent } from '../../model/run.ts';
import { parseEventFrames } from '../event-frames.ts';
import { Problem } from '../problem.ts';
import { send } from './http.ts';

const POLL_MS = 2000;
/** Data that has had no answer for this long is marked. A slow poll gets half its interval. */
const STALE_MS = 6000;

const backOffAfter = (tookMs: number) => Math.min(10 * tookMs, 30_000);

/** Asking again would get the same answer. */
const isPermanent = (error: unknown) =>
  error instanceof Problem && [400, 403, 404, 422].includes(error.status);

export interface Live<T> {
  data?: T;
  error?: string;
  status?: number;
  refresh: () => void;
}

interface Options<T> {
  isFinal?: (data: T) => boolean;
  everyMs?: number;
  version?: string;
  /** The work grows with the archive, so the longer an answer takes, the less often it is asked. */
  costly?: boolean;
  /** Gets the answer as JSON text, where that takes more than one request. */
  read?: (path: string, isWanted: () => boolean) => Promise<string>;
}

const readText = async (path: string) => (await send(path)).text();

function useVisible(): boolean {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = () => setVisible(!document.hidden);
    document.addEventListener('visibilitychange', update);
    return () => document.removeEventListener('visibilitychange', update);
  }, []);
  return visible;
}

/**
 * Polls `path` until `isFinal` says that the answer will stay, or it is a permanent error, and at once
 * when `version` changes. With no path it asks for nothing.
 */
export function useLive<T>(
  path: string | undefined,
  { isFinal, everyMs = POLL_MS, version, costly, read = readText }: Options<T> = {},
): Live<T> {
  const [state, setState] = useState<Omit<Live<T>, 'refresh'> & { path?: string }>({});
  const [round, setRound] = useState(0);
  const last = useRef<{ text: string; data: T }>(undefined);
  const visible = useVisible();

  useEffect(() => {
    if (!visible || path === undefined) return undefined;
    let timer: number | undefined;
    let stopped = false;
    const markStale = (since: Date) => {
      const error = `Unwind has not answered since ${since.toLocaleTimeString()}.`;
      if (stopped) return;
      setState((old) => (old.path === path && old.data && !old.error ? { ...old, error } : old));
    };
    const poll = async () => {
      let pause = everyMs;
      const askedAt = Date.now();
      const overdue = setTimeout(markStale, Math.max(STALE_MS, everyMs / 2), new Date());
      try {
        const text = await read(path, () => !stopped);
        if (stopped) return;
        // An unchanged answer keeps its identity, so that nothing is laid out again.
        const data = last.current?.text === text ? last.current.data : (JSON.parse(text) as T);
        last.current = { text, data };
        setState((old) =>
          old.path === path && old.data === data && !old.error ? old : { path, data },
        );
        if (isFinal?.(data)) return;
        if (costly) pause = Math.max(everyMs, backOffAfter(Date.now() - askedAt));
      } catch (error) {
        if (stopped) return;
        const problem = error instanceof Problem ? error : undefined;
        pause = (problem?.extensions.retryAfter ?? 0) * 1000 + POLL_MS;
        const failure = { path, error: messageOf(error), status: problem?.status };
        setState((old) => ({ data: old.path === path ? old.data : undefined, ...failure }));
        if (isPermanent(error)) return;
      } finally {
        clearTimeout(overdue);
      }
      timer = setTimeout(() => void poll(), pause);
    };
    void poll();
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [path, round, visible, version]);

  return { ...(state.path === path && state), refresh: () => setRound((n) => n + 1) };
}

/** A run's events. EventSource cannot send a token, so this reads the stream itself. */
export function useEvents(path: string): RunEvent[] {
  const [events, setEvents] = useState<RunEvent[]>([]);
  const seq = useRef(0);
  const visible = useVisible();

  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    const readToEnd = async () => {
      const { body } = await send(`${path}/events?after=${seq.current}`, { signal });
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      for (let unread = ''; ;) {
        const chunk = (await reader?.read())?.value;
        if (chunk === undefined) return false;
        const frames = parseEventFrames(unread + chunk);
        unread = frames.unread;
        seq.current = frames.events.at(-1)?.seq ?? seq.current;
        if (frames.events.length > 0) setEvents((old) => [...old, ...frames.events]);
        if (frames.ended) return true;
      }
    };
    const follow = async () => {
      while (!signal.aborted && !(await readToEnd().catch(isPermanent))) {
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      }
    };
    if (visible) void follow();
    return () => leaving.abort();
  }, [path, visible]);

  return events;
}
