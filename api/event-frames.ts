// The page and the client both load this file, so it imports only types.
import type { RunEvent } from '../model/run.ts';

/** Reads a run's server-sent events. `unread` is the start of a frame that the next chunk ends. */
export function parseEventFrames(text: string) {
  const frames = text.split('\n\n');
  const unread = frames.pop() ?? '';
  const events = frames
    .filter((frame) => frame.startsWith('id: '))
    .map((frame) => JSON.parse(frame.slice(frame.indexOf('{'))) as RunEvent);
  return { events, ended: frames.some((frame) => frame.startsWith('event: end\n')), unread };
}
