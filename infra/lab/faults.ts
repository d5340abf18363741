// Fault injection for a stand-in that speaks JSON.
import type { Answer, Call } from './json-api.ts';

export interface Fault {
  method?: string;
  /** Text that the path must contain, in any case. */
  path?: string;
  /** How many matching calls it hits. The default is one. */
  times?: number;
  /** It hits only each nth matching call. */
  every?: number;
  /** The error to answer with. Leave it out for a fault that only runs `before`. */
  status?: number;
  code?: string;
  /** Seconds; `null` leaves the header out. The default is 0 for 429 and 503. */
  retryAfter?: number | null;
  /** The call takes effect, and only its answer is lost. */
  afterEffect?: boolean;
  /** Runs first, to change something between a caller's read and its write. */
  before?: () => unknown;
}

/** `errorBody` words an error as the stand-in's cloud does. */
export function createFaults(errorBody: (status: number, code: string, message: string) => object) {
  const faults = new Map<Fault, { seen: number; left: number }>();
  return {
    /** Returns a function that lifts the fault. */
    inject: (fault: Fault): (() => void) => {
      faults.set(fault, { seen: 0, left: fault.times ?? 1 });
      return () => void faults.delete(fault);
    },

    async around(call: Call, serve: () => Answer): Promise<Answer> {
      for (const [fault, state] of faults) {
        const { method = call.method, path = '', every = 1, status } = fault;
        if (method !== call.method || !call.path.toLowerCase().includes(path.toLowerCase()))
          continue;
        if (++state.seen % every !== 0) continue;
        if (--state.left === 0) faults.delete(fault);
        await fault.before?.();
        if (!status) continue;
        if (fault.afterEffect) serve();
        const { code = 'InjectedFault', retryAfter = [429, 503].includes(status) ? 0 : null } =
          fault;
        const headers = retryAfter === null ? undefined : { 'retry-after': `${retryAfter}` };
        return { status, headers, body: errorBody(status, code, 'The lab injected this.') };
      }
      return serve();
    },
  };
}
