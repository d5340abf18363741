import { randomUUID } from 'node:crypto';
import { runningTeardown } from '../../activities/runs/open.ts';
import type { Config } from '../../model/config/config.ts';
import { BadInput } from '../../model/errors.ts';
import { NamespaceName } from '../../model/fields.ts';
import { settingsFor } from '../../model/policy.ts';
import type { ClusterRef } from '../../model/spec.ts';
import { clusterTarget, type SweepTarget } from '../../model/sweep/candidate.ts';
import type { EnvironmentKind, Extension } from '../../model/sweep/sweep.ts';
import { WORKFLOW_TYPES, type ExtendRequest } from '../../workflows/contract.ts';
import { outcomeUnknown, Problem } from '../problem.ts';
import { canonicalCluster } from '../runs/access.ts';
import { askWorker } from '../runs/ask-worker.ts';
import { CALL_TIMEOUT_MS, within, type ApiContext } from '../runs/context.ts';

const TIMEOUT_MS = 25_000;

export function targetOf(
  config: Config,
  cluster: ClusterRef,
  name: string,
  kind?: EnvironmentKind,
): SweepTarget {
  const canonical = canonicalCluster(config, cluster);
  const isWhole =
    name === clusterTarget(cluster).name && settingsFor(config, cluster).cloud?.allowDelete;
  if (isWhole && kind !== 'namespace') return clusterTarget(canonical);
  if (kind === 'cluster')
    throw new BadInput(`kind: ${name} is not the name of this cluster, or it has no allowDelete`);
  settingsFor(config, cluster);
  if (!NamespaceName.safeParse(name).success) throw new BadInput('name: is not a namespace name');
  return { kind: 'namespace', cluster: canonical, name };
}

export async function extend(context: ApiContext, request: ExtendRequest): Promise<Extension> {
  const workerRequest = {
    type: WORKFLOW_TYPES.extend,
    id: randomUUID(),
    request,
    summary: 'extend an expiry',
    ifUnknown: `The expiry of ${request.target.name} may have been extended all the same, so read it before you ask again.`,
  };
  const extension = await askWorker<Extension>(context, workerRequest, TIMEOUT_MS);
  // Asked after the write: a teardown that starts any later is sure to see the new expiry.
  const running = await within(context, CALL_TIMEOUT_MS, () =>
    runningTeardown(context.temporal, request.target),
  ).catch(() => {
    throw outcomeUnknown(
      `${extension.name} now expires at ${extension.expiresAt}, but Temporal did not say whether its teardown has already started.`,
    );
  });
  if (!running) return extension;
  const detail = `${extension.name} now expires at ${extension.expiresAt}, but its teardown ${running.id} is already running and may go on. Cancel that to keep what is left.`;
  throw new Problem(409, detail, { runningId: running.id });
}
