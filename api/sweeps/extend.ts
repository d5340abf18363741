import { randomUUID } from 'node:crypto';
import { ApplicationFailure, WorkflowFailedError } from '@temporalio/client';
import { runningTeardown } from '../../activities/sweep/running.ts';
import type { Config } from '../../model/config/config.ts';
import { BadInput } from '../../model/errors.ts';
import { NamespaceName } from '../../model/fields.ts';
import { settingsFor } from '../../model/policy.ts';
import type { ClusterRef } from '../../model/spec.ts';
import { clusterTarget, type Target } from '../../model/sweep/candidate.ts';
import type { EnvironmentKind, Extension } from '../../model/sweep/sweep.ts';
import { PLAN_ERRORS, WORKFLOW_TYPES, type ExtendRequest } from '../../workflows/contract.ts';
import { Problem } from '../problem.ts';
import { CALL_TIMEOUT_MS, within, type Context } from '../runs/context.ts';

const PATIENCE_MS = 25_000;

export function targetOf(
  config: Config,
  cluster: ClusterRef,
  name: string,
  kind?: EnvironmentKind,
): Target {
  const whole = clusterTarget(cluster);
  const isWhole = name === whole.name && settingsFor(config, cluster).cloud?.allowDelete;
  if (isWhole && kind !== 'namespace') return whole;
  if (kind === 'cluster')
    throw new BadInput(`kind: ${name} is not the name of this cluster, or it has no allowDelete`);
  settingsFor(config, cluster);
  if (!NamespaceName.safeParse(name).success) throw new BadInput('name: is not a namespace name');
  return { kind: 'namespace', cluster, name };
}

export async function extend(context: Context, request: ExtendRequest): Promise<Extension> {
  const { temporal, settings } = context;
  const handle = await within(context, CALL_TIMEOUT_MS, () =>
    temporal.workflow.start<(request: ExtendRequest) => Promise<Extension>>(WORKFLOW_TYPES.extend, {
      workflowId: `extend/${randomUUID()}`,
      taskQueue: settings.taskQueue,
      args: [request],
      workflowExecutionTimeout: PATIENCE_MS,
    }),
  );
  const extension = await handle.result().catch(explain);
  // Asked after the write: a teardown that starts any later is sure to see the new expiry.
  const running = await within(context, CALL_TIMEOUT_MS, () =>
    runningTeardown(temporal, request.target),
  );
  if (!running) return extension;
  const detail = `${extension.name} now expires at ${extension.expiresAt}, but its teardown ${running.id} is already running and may go on. Cancel that to keep what is left.`;
  throw new Problem(409, detail, { runningId: running.id });
}

function explain(error: unknown): never {
  if (!(error instanceof WorkflowFailedError)) throw error;
  const { cause } = error;
  if (cause instanceof ApplicationFailure)
    throw new Problem(cause.type === PLAN_ERRORS.badInput ? 422 : 503, cause.message);
  throw new Problem(504, 'No worker, or no cluster, answered in time. It may not be extended.');
}
