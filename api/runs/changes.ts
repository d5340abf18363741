import { setTimeout as sleep } from 'node:timers/promises';
import { abortableCall } from '../../activities/abortable-call.ts';
import type { RunRequest } from '../../model/run.ts';
import { workflowIdOf } from '../../workflows/ids.ts';
import { within, type ApiContext } from './context.ts';

/** Temporal answers a long poll after 20 seconds by default, with or without news. */
const POLL_TIMEOUT_MS = 70_000;
const RETRY_MS = 1000;
/** The more runs are followed, the more each poll should bring. */
const PAUSE_MS = { perFollower: 10, most: 1000 };

let followers = 0;

/**
 * Follows the workflow's history by long polls, which cost nothing while it waits. `advanced`: it ran
 * a step. `lost`: it closed, continued as new, or could not be followed.
 */
export async function followHistory(
  context: ApiContext,
  request: RunRequest,
  signal: AbortSignal,
  tell: (change: 'advanced' | 'lost') => void,
): Promise<void> {
  const { temporal, settings } = context;
  const poll = (nextPageToken?: Uint8Array) =>
    abortableCall(temporal, signal, () =>
      within(context, POLL_TIMEOUT_MS, () =>
        temporal.workflowService.getWorkflowExecutionHistory({
          namespace: settings.namespace,
          execution: { workflowId: workflowIdOf(request) },
          waitNewEvent: true,
          skipArchival: true,
          nextPageToken,
        }),
      ),
    );

  const pause = (ms: number) => sleep(ms, undefined, { signal }).catch(() => {});

  followers++;
  while (!signal.aborted) {
    let token: Uint8Array | undefined;
    do {
      const page = await poll(token).catch(() => undefined);
      token = page?.nextPageToken;
      if (page?.history?.events?.some((event) => event.workflowTaskCompletedEventAttributes))
        tell('advanced');
      if (token?.length) await pause(Math.min(PAUSE_MS.most, followers * PAUSE_MS.perFollower));
    } while (token?.length);
    tell('lost');
    await pause(RETRY_MS);
  }
  followers--;
}
