import { setTimeout as sleep } from 'node:timers/promises';
import type { Run, UnwindClient } from '../../api/client.ts';
import { isPassing } from '../../api/transport.ts';
import { messageOf } from '../../model/errors.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { RunEvent } from '../../model/run.ts';

const RETRY_MS = 1000;
const GIVE_UP_MS = 15 * 60_000;

export interface Update {
  events: RunEvent[];
  run: Run;
}

/** A run's news, each event once, across restarts of the server. The last has the ended run. */
export async function* updatesOf(
  api: Pick<UnwindClient, 'events' | 'run'>,
  id: string,
  warn: (message: string) => void,
): AsyncGenerator<Update> {
  let seq = 0;
  let lostAt: number | undefined;
  for (;;) {
    try {
      let run: Run | undefined;
      for await (const events of api.events(id, seq)) {
        // Whatever ends a wait for a person is an event.
        if (events.length > 0 || run?.state !== 'awaiting-approval') run = await api.run(id);
        if (lostAt) warn('Connected again.');
        lostAt = undefined;
        seq = events.at(-1)?.seq ?? seq;
        yield { events, run };
      }
      if (run && hasEnded(run.state)) return;
      // A workflow that was terminated in Temporal ends with no event.
      yield { events: [], run: (run = await api.run(id)) };
      if (hasEnded(run.state)) return;
    } catch (error) {
      if (!isPassing(error)) throw error;
      if (!lostAt) warn(`${messageOf(error).replace(/\.$/, '')}. Trying again.`);
      lostAt ??= Date.now();
      if (Date.now() - lostAt > GIVE_UP_MS) throw error;
    }
    await sleep(RETRY_MS);
  }
}
