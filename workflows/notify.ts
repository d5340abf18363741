import {
  CancellationScope,
  continueAsNew,
  log,
  ParentClosePolicy,
  sleep,
  startChild,
} from '@temporalio/workflow';
import { deliveryKey, type Delivery } from '../model/notify/notice.ts';
import type { Announcing } from './activities.ts';
import { sending } from './runtime/proxies.ts';

/** Sends one notice to one sink, and again for as long as it calls for a reminder. */
export async function notify(delivery: Delivery): Promise<void> {
  const { remindInMs } = await sending.deliver(delivery);
  if (remindInMs === undefined) return;
  await sleep(remindInMs, { summary: 'Until the next reminder' });
  await continueAsNew<typeof notify>({ ...delivery, reminder: (delivery.reminder ?? 0) + 1 });
}

/** Hands each delivery to a workflow of its own, which outlives the caller and cannot fail it. */
export async function announce({ deliveries = [] }: Announcing): Promise<void> {
  const start = (delivery: Delivery) =>
    startChild(notify, {
      workflowId: `notify/${deliveryKey(delivery)}`,
      args: [delivery],
      parentClosePolicy: ParentClosePolicy.ABANDON,
    }).catch((error: unknown) => log.warn('A notification was not started', { delivery, error }));
  await CancellationScope.nonCancellable(() => Promise.all(deliveries.map(start)));
}
