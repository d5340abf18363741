import { refusal, type Call, type Reply } from './call.ts';

export interface Fault {
  /** Such as `DeleteLoadBalancer`. Omit it for every action. */
  action?: string | RegExp;
  /**
   * `lost-reply` carries the call out and then drops the connection. A function runs just before
   * the call, which then goes ahead: a way to change the world at an exact moment.
   */
  with:
    | 'throttling'
    | 'server-error'
    | 'lost-reply'
    | { code: string; status?: number }
    | (() => unknown);
  /** How many calls it hits. The default is one. */
  times?: number;
}

const THROTTLING: Record<string, [code: string, status: number]> = {
  ec2: ['RequestLimitExceeded', 503],
  eks: ['ThrottlingException', 429],
};

export function createFaults() {
  const armed = new Set<{ fault: Fault; hits: number }>();
  return {
    inject(fault: Fault) {
      const entry = { fault, hits: 0 };
      armed.add(entry);
      return { hits: () => entry.hits, remove: () => void armed.delete(entry) };
    },

    /** Undefined when no reply is to be sent. */
    async apply(call: Call, next: (call: Call) => Promise<Reply>): Promise<Reply | undefined> {
      const entry = [...armed].find(
        ({ fault: { action = /./, times = 1 }, hits }) =>
          hits < times &&
          (typeof action === 'string' ? action === call.action : action.test(call.action)),
      );
      if (!entry) return next(call);
      entry.hits += 1;
      const effect = entry.fault.with;
      if (typeof effect === 'function') {
        await effect();
        return next(call);
      }
      if (effect === 'lost-reply') return next(call).then(() => undefined);
      if (effect === 'server-error') return refusal(call, 'InternalFailure', 'Injected', 500);
      if (effect !== 'throttling') return refusal(call, effect.code, 'Injected', effect.status);
      const [code, status] = THROTTLING[call.service] ?? ['Throttling', 400];
      return refusal(call, code, 'Rate exceeded', status);
    },
  };
}
