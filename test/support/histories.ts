// Reads a lab server's workflow histories, as Temporal's UI would show them.
import { Client, Connection } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';

export async function withTemporal<T>(server, use: (client: Client) => Promise<T>) {
  const connection = await Connection.connect({ address: server.temporal().address });
  return use(new Client({ connection })).finally(() => connection.close());
}

/** Every activity that a history schedules, in order. */
export function activitiesIn({ events }) {
  return events.flatMap(({ activityTaskScheduledEventAttributes: scheduled, userMetadata }) => {
    const summary =
      userMetadata?.summary && defaultPayloadConverter.fromPayload(userMetadata.summary);
    return scheduled ? { name: scheduled.activityType.name, summary } : [];
  });
}

/** The steps of the latest teardown of that name, each of which lists the environment. */
export async function stepsOf(server, name: string) {
  const history = await withTemporal(server, (client) =>
    client.workflow.getHandle(`teardown/preview/${name}`).fetchHistory(),
  );
  const others = ['watch', 'checkDecision', 'writeReceipt', 'recordResult'];
  return activitiesIn(history).filter((activity) => !others.includes(activity.name));
}
