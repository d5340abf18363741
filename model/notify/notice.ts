// A notice says what to announce by ids alone, since it is kept in Temporal's history.

export const EVENT_TYPES = [
  'approval.needed',
  'environments.expiring',
  'teardown.ended',
  'sweep.ended',
] as const;
export type EventType = (typeof EVENT_TYPES)[number];

export type Notice =
  | { type: 'approval.needed'; id: string; approvalId: string }
  | { type: Exclude<EventType, 'approval.needed'>; id: string };

/** One notice on its way to one sink, which is named as in the config. */
export interface Delivery {
  notice: Notice;
  sink: string;
  /** How many times it has been sent before. */
  reminder?: number;
}

export function deliveryKey({ notice, sink }: Delivery): string {
  const approval = notice.type === 'approval.needed' ? [notice.approvalId] : [];
  return [notice.type, notice.id, ...approval, sink].join('/');
}
