import { settingsFor } from '../../model/policy.ts';
import type { StuckRequest } from '../../model/stuck/report.ts';
import { stuckDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { identifyCluster } from '../kubernetes/list-cluster.ts';
import { connect } from '../runs/connect.ts';
import { teardownsCovering } from '../teardown/scope-locks.ts';
import { listStuck } from './list.ts';

/** Leaves the report in the archive, since it can be too large for Temporal, and quotes events. */
export async function findStuck(
  context: ActivityContext,
  { id, cluster }: StuckRequest,
): Promise<void> {
  const { config, archive } = context;
  const api = await connect(context, cluster);
  const { uid } = await identifyCluster(api);
  const policy = { config, cluster: settingsFor(config, cluster), server: api.server };
  const found = await listStuck(api, policy);
  const names = found.namespaces.map(({ name }) => name);
  const covering = await teardownsCovering(context, uid, names);
  for (const namespace of found.namespaces) namespace.teardownId = covering.get(namespace.name);
  await archive.write(stuckDoc(id), found);
}
