import type { Fault } from '../faults.ts';
import type { ArmedFault, ProviderFixture, WriteFault } from './fixture.ts';

export const HTTP_EFFECTS = {
  throttling: { status: 429 },
  'server-error': { status: 503 },
  'lost-reply': { status: 504, afterEffect: true },
} satisfies Record<WriteFault, Fault>;

interface Dialect {
  /** The provider's error code for a 403. */
  denied: string;
  /** The kinds of call that delete something. */
  writes: Pick<Fault, 'method' | 'path'>[];
}

/** A fixture's faults, for a stand-in that is built on `createFaults`. */
export function httpFaults(
  inject: (fault: Fault) => () => void,
  { denied, writes }: Dialect,
): Pick<ProviderFixture, 'denyRead' | 'failWrite'> {
  function arm(faults: Fault[]): ArmedFault {
    let hits = 0;
    const lifts = faults.map((fault) => inject({ ...fault, before: () => hits++ }));
    return { hits: () => hits, remove: () => lifts.forEach((lift) => lift()) };
  }
  return {
    denyRead: (nth) => arm([{ method: 'GET', every: nth, status: 403, code: denied }]),
    failWrite: (fault) => arm(writes.map((write) => ({ ...write, ...HTTP_EFFECTS[fault] }))),
  };
}
