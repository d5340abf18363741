import type { Config } from '../../model/config/config.ts';
import type { Notice } from '../../model/notify/notice.ts';
import type { RunRequest } from '../../model/run.ts';
import type { Announcing, ReconcileResult, ReconcileInput } from '../../workflows/activities.ts';
import type { ActivityContext } from '../dependencies.ts';
import { reportApprovals } from '../pull-requests/progress.ts';

/** A delivery of each notice to each sink that wants it. */
export function deliveriesOf({ notifications }: Config, notices: Notice[]): Announcing {
  const deliveries = notices.flatMap((notice) =>
    Object.entries(notifications?.sinks ?? {})
      .filter(([, { events }]) => events.includes(notice.type))
      .map(([sink]) => ({ notice, sink })),
  );
  return deliveries.length > 0 ? { deliveries } : {};
}

export function announcingApprovals<Input extends ReconcileInput>(
  run: (context: ActivityContext, input: Input) => Promise<ReconcileResult>,
) {
  return async (context: ActivityContext, input: Input): Promise<ReconcileResult> => {
    const result = await run(context, input);
    await reportApprovals(context, input, result);
    const notices = (result.asked ?? []).map(({ id }): Notice => ({
      type: 'approval.needed',
      id: input.request.id,
      approvalId: id,
    }));
    return { ...result, ...deliveriesOf(context.config, notices) };
  };
}

export function announcingEnd<Rest extends unknown[]>(
  record: (context: ActivityContext, request: RunRequest, ...rest: Rest) => Promise<void>,
) {
  return async (
    context: ActivityContext,
    request: RunRequest,
    ...rest: Rest
  ): Promise<Announcing> => {
    await record(context, request, ...rest);
    if (request.kind !== 'teardown') return {};
    return deliveriesOf(context.config, [{ type: 'teardown.ended', id: request.id }]);
  };
}
