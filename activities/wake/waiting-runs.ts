// What each waiting teardown is to be woken for. It is in the archive, so that any worker can do it.
import { randomUUID } from 'node:crypto';
import type { WakeCondition } from '../../model/execution/wake-conditions.ts';
import type { TeardownRequest } from '../../model/run.ts';
import type { ClusterRef } from '../../model/spec.ts';
import { workflowIdOf } from '../../workflows/ids.ts';
import { doc } from '../archive/archive.ts';
import type { Dependencies } from '../dependencies.ts';

export const WAITING = 'waiting';

export interface WaitingRun {
  workflowId: string;
  cluster: ClusterRef;
  conditions: WakeCondition[];
}

/** Each wait has a name of its own, `RUN.RANDOM`, so that listing the folder shows what is new. */
export const waitingDoc = (name: string) => doc<WaitingRun>('waiting', `${WAITING}/${name}`);

export const runIdIn = (name: string) => name.slice(0, name.lastIndexOf('.'));

/** Replaces the run's earlier conditions. With none, the run is no longer woken. */
export async function setWakeConditions(
  { archive, onWaiting }: Dependencies,
  request: TeardownRequest,
  conditions?: WakeCondition[],
): Promise<void> {
  const earlier = await archive.names(WAITING, { prefix: `${request.id}.` });
  if (conditions) {
    const waiting = {
      workflowId: workflowIdOf(request),
      cluster: request.spec.cluster,
      conditions,
    };
    await archive.write(waitingDoc(`${request.id}.${randomUUID().slice(0, 8)}`), waiting);
  }
  await Promise.all(earlier.map((name) => archive.store.delete(waitingDoc(name).key)));
  if (conditions) onWaiting?.();
}
