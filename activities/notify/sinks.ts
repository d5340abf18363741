import type { Config } from '../../model/config/config.ts';
import type { Notice } from '../../model/notify/notice.ts';
import type { RunRequest } from '../../model/run.ts';
import type { Announcing, Pass, PassInput } from '../../workflows/pass.ts';
import type { Context } from '../dependencies.ts';

/** A delivery of each notice to each sink that wants it. */
export function deliveriesOf({ notifications }: Config, notices: Notice[]): Announcing {
  const deliveries = notices.flatMap((notice) =>
    Object.entries(notifications?.sinks ?? {})
      .filter(([, { events }]) => events.includes(notice.type))
      .map(([sink]) => ({ notice, sink })),
  );
  return deliveries.length > 0 ? { deliveries } : {};
}

export function announcingApprovals<Input extends PassInput>(
  run: (context: Context, input: Input) => Promise<Pass>,
) {
  return async (context: Context, input: Input): Promise<Pass> => {
    const pass = await run(context, input);
    const notices = (pass.asked ?? []).map(({ id }): Notice => ({
      type: 'approval.needed',
      id: input.request.id,
      approvalId: id,
    }));
    return { ...pass, ...deliveriesOf(context.config, notices) };
  };
}

export function announcingEnd<Rest extends unknown[]>(
  record: (context: Context, request: RunRequest, ...rest: Rest) => Promise<void>,
) {
  return async (context: Context, request: RunRequest, ...rest: Rest): Promise<Announcing> => {
    await record(context, request, ...rest);
    if (request.kind !== 'teardown') return {};
    return deliveriesOf(context.config, [{ type: 'teardown.ended', id: request.id }]);
  };
}
