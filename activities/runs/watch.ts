import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterRef } from '../../model/spec.ts';
import type { Wait } from '../../model/execution/wait.ts';
import type { ActivityContext } from '../dependencies.ts';
import { watchUntilReleased } from '../kubernetes/watch.ts';
import { connect } from './connect.ts';

export async function watch(
  context: ActivityContext,
  cluster: ClusterRef,
  { ms, watch: objects = [], settleMs }: Wait,
): Promise<boolean> {
  const { signal } = context;
  const released = await watchUntilReleased(await connect(context, cluster), objects, ms, signal);
  if (released && settleMs) await sleep(settleMs, undefined, { signal });
  return released;
}
