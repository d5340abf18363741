import { createHash } from 'node:crypto';
import { milliseconds } from '../../model/duration.ts';
import { deliveryKey, type Delivery } from '../../model/notify/notice.ts';
import type { ActivityContext } from '../dependencies.ts';
import { eventOf } from './events.ts';
import { send } from './send.ts';

/** One attempt. The sink is looked up by name here, so its URL and secret stay out of the history. */
export async function deliver(
  context: ActivityContext,
  delivery: Delivery,
): Promise<{ remindInMs?: number }> {
  const { notifications } = context.config;
  const { notice, sink: name, reminder = 0 } = delivery;
  const sink = Object.entries(notifications?.sinks ?? {}).find(([key]) => key === name)?.[1];
  // It may have been taken out of the config since.
  if (!notifications || !sink?.events.includes(notice.type)) return {};
  const event = await eventOf(context, delivery);
  if (!event) return {};

  const digest = createHash('sha256').update(`${deliveryKey(delivery)}/${reminder}`);
  const id = `msg_${digest.digest('hex').slice(0, 32)}`;
  await send({ name, sink, id, event }, context.signal);
  if (notice.type !== 'approval.needed') return {};
  return { remindInMs: milliseconds(notifications.remindEvery) };
}
