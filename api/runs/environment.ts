// An environment's teardown, found by the environment's name.
import { check } from '../../model/input/check.ts';
import { parseClusterLabel } from '../../model/input/cluster-label.ts';
import { settingsFor } from '../../model/policy.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { clusterLabel, Spec } from '../../model/spec.ts';
import { workflowIdOf } from '../../workflows/ids.ts';
import type { Principal } from '../principal.ts';
import { Problem } from '../problem.ts';
import type { Cancellation } from '../schemas.ts';
import { hasScope, requireScope } from '../scope.ts';
import { canonicalCluster, scopeOf } from './access.ts';
import { cancelRun } from './cancel.ts';
import { newRequest, type ApiContext } from './context.ts';
import { viewOf } from './view.ts';
import { isOpen, latestExecution, requestOf } from './workflow.ts';

/** Only its name and cluster mean anything. An environment's name need not be a namespace's. */
export function environmentSpec(cluster: string, name: string): Spec {
  return check(Spec, { name, cluster: parseClusterLabel(cluster), namespaces: ['any'] });
}

const executionFor = (context: ApiContext, spec: Spec) =>
  latestExecution(context, workflowIdOf({ ...newRequest('teardown', ''), spec }));

/** Undefined once Temporal has forgotten it. */
export async function latestTeardown(
  context: ApiContext,
  spec: Spec,
): Promise<TeardownRequest | undefined> {
  const execution = await executionFor(context, spec);
  const request = execution && (await requestOf(context, execution));
  return request?.kind === 'teardown' ? request : undefined;
}

/** It succeeds only if no teardown of that name goes on deleting. */
export async function cancelIfRunning(
  context: ApiContext,
  principal: Principal,
  spec: Spec,
): Promise<Cancellation> {
  const { config } = context;
  const cluster = canonicalCluster(config, spec.cluster);
  requireScope(principal, 'requester', { cluster, namespaces: [spec.name] });
  // A mistyped cluster must not read as one with nothing running.
  settingsFor(config, spec.cluster);
  const subject = `${spec.name} on ${clusterLabel(spec.cluster)}`;
  const none = { message: `No teardown of ${subject} is running, so nothing was cancelled.` };

  const execution = await executionFor(context, spec);
  if (!execution || !isOpen(execution)) return none;
  const request = await requestOf(context, execution);
  if (request?.kind !== 'teardown')
    throw new Problem(503, `A teardown of ${subject} is running, and its request cannot be read.`);
  if (!hasScope(principal, 'requester', scopeOf(config, request.spec)))
    throw new Problem(
      403,
      `The running teardown of ${subject} reaches further than the requester role of ${principal.name}.`,
    );
  try {
    await cancelRun(context, request, principal.name);
  } catch (error) {
    // It ended just now.
    if (error instanceof Problem && error.status === 409) return none;
    throw error;
  }
  const teardown = await viewOf(context, request);
  const message = hasEnded(teardown.state)
    ? `The teardown ${request.id} of ${subject} has ended as ${teardown.state}.`
    : `The teardown ${request.id} of ${subject} is being cancelled. What was deleted stays deleted.`;
  return { message, teardown };
}
