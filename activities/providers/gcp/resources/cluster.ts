// A GKE cluster. Its node pools, their boot disks and GKE's own firewall rules go with it.
import { refuse, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { Refused } from '../../../../model/errors.ts';
import type { Resource } from '../../../../model/resource.ts';
import { count } from '../../../../model/text.ts';
import { CHANGED } from '../../resource-type.ts';
import { getCluster, gkePath, isDeleting, type GkeCluster } from '../gke.ts';
import { begin, follow, removing } from '../operations.ts';
import { byProtectionLabel } from '../ownership/compute.ts';
import { earlier, type GcpRuleContext } from '../ownership/context.ts';
import type { GcpResourceType } from '../resource-type.ts';
import type { GcpSession } from '../session.ts';

export const cluster: GcpResourceType = {
  kinds: ['Cluster'],
  permissions: [
    { policy: 'clusters', actions: ['container.clusters.delete', 'container.operations.get'] },
  ],

  decide: (_, context) =>
    context.cluster && context.scope.wholeCluster
      ? [finding(context.cluster, context, decideOn(context.cluster, context))]
      : [],

  exists: async (resource, session) => (await readPinned(resource, session)) !== undefined,

  // GKE deletes by name, so the cluster is read again, and must still have the planned id.
  async remove(found, attempt) {
    const { google, context } = attempt;
    const read = () => readPinned(found.resource, attempt);
    if (found.memo?.operation)
      return follow(google, 'container', found, async () => !!(await read()));
    const path = gkePath(google, context);
    const current = await getCluster(google, path);
    if (!current) return 'done';
    if (resourceOf(current, context).uid !== found.resource.uid)
      throw new Refused('Another cluster has been made under this name. It stays.');
    if (isDeleting(current)) return { waiting: removing(found) };
    if (decideOn(current, context).decision !== 'delete') return CHANGED;
    return begin(found, () => google.send('DELETE', 'container', path));
  },
};

/** The refusal to give when the cluster is not the one that was planned for. */
export function replacement({ context }: GcpSession): CloudFinding | undefined {
  const { cluster: current } = context;
  const uid = current && resourceOf(current, context).uid;
  if (!current || earlier(context, 'Cluster').every(({ resource }) => resource.uid === uid))
    return undefined;
  const reason = 'This is another cluster, made under the same name after planning.';
  return finding(current, context, refuse(reason));
}

async function readPinned({ uid, cloudId = '' }: Resource, { google, context }: GcpSession) {
  const current = await getCluster(google, cloudId);
  return current && resourceOf(current, context).uid === uid ? current : undefined;
}

function resourceOf({ id, name }: GkeCluster, context: GcpRuleContext): Resource {
  const cloudId = gkePath({ project: `projects/${context.projectId}` }, context);
  const { account } = context;
  return { system: 'gcp', kind: 'Cluster', name, uid: `${cloudId}@${id}`, cloudId, account };
}

function finding(it: GkeCluster, context: GcpRuleContext, decided: ResourceDecision): CloudFinding {
  const resource = resourceOf(it, context);
  return { resource, owners: [], after: [], createdAt: it.createTime, ...decided };
}

function decideOn(current: GkeCluster, { allowDelete }: GcpRuleContext): ResourceDecision {
  const { resourceLabels: labels, nodePools = [] } = current;
  const marked = [
    byProtectionLabel({ labels }),
    ...nodePools.map(({ name, config }) =>
      byProtectionLabel({ labels: config?.resourceLabels }, `Its node pool ${name}`),
    ),
  ].find(Boolean);
  // Once it is under way there is nothing left to refuse, only an outcome to report.
  if (!isDeleting(current)) {
    if (!allowDelete) return refuse('Its config does not set allowDelete.');
    // Merely keeping it would still have it emptied.
    if (marked) return refuse(`${marked.reason} So it cannot be deleted.`);
  }
  const reason = `The spec asks for the cluster to be deleted, and with it ${count(nodePools.length, 'node pool')}.`;
  return { decision: 'delete', reason, phase: 'cluster' };
}
