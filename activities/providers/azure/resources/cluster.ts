// An AKS cluster, and the node resource group that should go with it.
import { refuse, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { Refused } from '../../../../model/errors.ts';
import { hasProtection } from '../../../../model/protection.ts';
import { count, listOf } from '../../../../model/text.ts';
import { CHANGED } from '../../resource-type.ts';
import { deleteCluster, getCluster } from '../aks.ts';
import { API } from '../arm.ts';
import { listResources } from '../exists.ts';
import { begin, follow, removing } from '../operations.ts';
import {
  groupIn,
  isWithin,
  nameIn,
  same,
  type ArmResource,
  type Lock,
  type PublicIp,
} from '../ownership/arm.ts';
import { approvalFor } from '../ownership/group-approval.ts';
import {
  hasOwnListing,
  kindOf,
  label,
  unaccountedFor,
  type AksCluster,
} from '../ownership/group-contents.ts';
import { locksOnDeleting, refusalForLock } from '../ownership/locks.ts';
import {
  earlier,
  groupGoes,
  inGroup,
  resourceOf,
  type AzureRuleContext,
} from '../ownership/scope.ts';
import { addressesOf } from '../ownership/services.ts';
import type { AzureAttempt, AzureResourceType } from '../resource-type.ts';
import { aksName, listLocks, type AzureSession } from '../session.ts';

export const cluster: AzureResourceType = {
  kinds: ['Cluster', 'ResourceGroup'],
  permissions: [
    { policy: 'teardown', actions: ['Microsoft.Resources/subscriptions/operationresults/read'] },
    {
      policy: 'clusters',
      actions: [
        'Microsoft.ContainerService/managedClusters/delete',
        'Microsoft.Resources/subscriptions/resourceGroups/delete',
      ],
    },
  ],

  async list(session) {
    const { arm, context, group } = session;
    if (!groupGoes(context)) return {};
    const [listed, locks] = await Promise.all([
      group ? listResources(session, group.id) : [],
      listLocks(arm, [session.cluster?.id, group?.id]),
    ]);
    return { nodeGroup: { cluster: session.cluster, group, listed, locks } };
  },

  revise({ nodeGroup, ips, balancers, disks }, context, parts) {
    if (!nodeGroup) return parts;
    // The group's own listing lags behind each service's, and carries no identities.
    const exact = [...ips, ...balancers, ...disks].filter(({ id }) => inGroup(context, id));
    const contents = [...nodeGroup.listed.filter((item) => !hasOwnListing(item)), ...exact];
    const { allowDelete } = context;
    return wholeClusterFindings(context, { ...nodeGroup, contents, ips, allowDelete }, parts);
  },

  async exists(resource, { arm, context }) {
    const { kind, cloudId = '', uid } = resource;
    const resourceGroup = groupIn(cloudId);
    if (!resourceGroup || !isWithin(cloudId, arm.subscription)) return undefined;
    if (kind === 'ResourceGroup') return (await arm.get(cloudId, API.resources)) !== undefined;
    const current = await getCluster(arm, { resourceGroup, name: nameIn(cloudId) });
    return current !== undefined && clusterResource(context, current).uid === uid;
  },

  async remove(finding, attempt) {
    const { arm, settings } = attempt;
    if (finding.memo?.operation) return follow(arm, finding, () => stateOf(finding, attempt));

    // Nothing can be undone after this, so everything that allowed it is read once more.
    const again = await attempt.listAgain();
    const now = again.findings.find(({ resource }) => resource.uid === finding.resource.uid);
    const replaced =
      again.session.cluster && again.session.cluster.identity !== finding.memo?.cluster;
    if (replaced) throw new Refused('Another cluster has been made under this name. It stays.');
    const isCluster = finding.resource.kind === 'Cluster';
    if (!(isCluster ? again.session.cluster : again.session.group)) return 'done';
    if (!isCluster && again.session.cluster) return { waiting: 'Its cluster still exists.' };
    if (isDeleting(again.session)) return { waiting: removing(finding) };
    if (now?.decision !== 'delete') return CHANGED;
    if (now.needs && now.needs.cause !== finding.needs?.cause) return CHANGED;

    return begin(finding, () =>
      isCluster
        ? deleteCluster(arm, aksName(settings), again.session.cluster?.etag)
        : arm.send('delete', arm.url(finding.resource.cloudId ?? '', API.resources)),
    );
  },
};

function isDeleting(now: Pick<AzureSession, 'cluster' | 'group'>): boolean {
  return same(now.cluster?.state ?? now.group?.properties?.provisioningState, 'Deleting');
}

async function stateOf({ resource, memo }: CloudFinding, { arm, settings }: AzureAttempt) {
  if (resource.kind === 'Cluster') {
    const current = await getCluster(arm, aksName(settings));
    if (!current || current.identity !== memo?.cluster) return 'gone';
    return isDeleting({ cluster: current }) ? 'changing' : 'there';
  }
  const group = await arm.get<ArmResource>(resource.cloudId ?? '', API.resources);
  return !group ? 'gone' : isDeleting({ group }) ? 'changing' : 'there';
}

export interface WholeCluster {
  /** Absent once it is gone, as is `group`. */
  cluster?: AksCluster;
  group?: ArmResource;
  contents: ArmResource[];
  ips: PublicIp[];
  locks: Lock[];
  allowDelete: boolean;
}

export function clusterResource(context: AzureRuleContext, cluster: AksCluster) {
  const { id, name, identity } = cluster;
  return resourceOf(context, 'Cluster', { id, name, stamp: identity });
}

/** `parts` are the other types' findings. It returns those that still hold, and its own. */
function wholeClusterFindings(
  context: AzureRuleContext,
  whole: WholeCluster,
  parts: CloudFinding[],
) {
  const { cluster, group, contents } = whole;
  const inside = ({ resource, memo }: CloudFinding) =>
    inGroup(context, memo?.balancer ?? resource.cloudId ?? '');
  // Once it is under way there is nothing left to ask or refuse, only an outcome to report.
  const deleting =
    same(cluster ? cluster.state : group?.properties?.provisioningState, 'Deleting') ||
    Boolean(earlier(context, cluster ? 'Cluster' : 'ResourceGroup').at(-1)?.memo?.operation);
  const madeByAks =
    cluster?.madeByAks ?? earlier(context, 'Cluster').at(-1)?.memo?.madeByAks?.split('\n') ?? [];
  const flagged = deleting ? [] : unaccountedFor(contents, parts, madeByAks);
  const refusal = deleting ? undefined : refusalOf(whole);
  const addresses = [
    ...new Set([
      ...whole.ips.filter(({ id }) => inGroup(context, id)).flatMap(addressesOf),
      ...parts.filter(inside).flatMap((one) => one.addresses ?? []),
    ]),
  ];
  const approval = !refusal && flagged.length > 0 ? approvalFor(context, flagged) : undefined;
  const takesAlong = {
    ...(refusal ?? { decision: 'delete' as const, reason: reasonFor(whole, flagged) }),
    ...approval,
    owners: [],
    after: [],
    contents: contents.map((item) => resourceOf(context, kindOf(item), item)),
    // A finding has room for one question, and one about a DNS name must not displace this one.
    addresses: approval ? [] : addresses,
  };

  // Nothing inside can be kept, and what is unproven is part of the one question about the group.
  const findings = parts
    .filter(
      (one) => !inside(one) || ((cluster ?? approval) && one.decision === 'delete' && !one.needs),
    )
    .map((one): CloudFinding => {
      const handsOff = (cluster?.lockedDown || deleting) && (inside(one) || one.after.length > 0);
      return !cluster || handsOff ? { ...one, owners: [], phase: 'leftovers' } : one;
    });
  if (cluster) {
    const resource = clusterResource(context, cluster);
    const memo = { ...takesAlong.memo, madeByAks: madeByAks.join('\n') };
    findings.push({
      ...takesAlong,
      resource,
      memo,
      phase: 'cluster',
      createdAt: cluster.createdAt,
    });
  }
  if (!group) return findings;

  const known = earlier(context, 'ResourceGroup').find((one) =>
    same(one.resource.cloudId, group.id),
  );
  const fresh = resourceOf(context, 'ResourceGroup', { ...group, stamp: cluster?.identity });
  const last = { resource: known?.resource ?? fresh, phase: 'leftovers' as const };
  if (!cluster) return [...findings, { ...takesAlong, ...last }];
  const reason = 'AKS deletes its node resource group with the cluster.';
  const after = [{ uid: clusterResource(context, cluster).uid, reason }];
  const afterCluster = { decision: 'delete' as const, reason, owners: [], after };
  return [...findings, { ...last, ...afterCluster, addresses: approval ? addresses : [] }];
}

function refusalOf({ cluster, group, contents, locks, allowDelete }: WholeCluster) {
  if (cluster && !allowDelete) return refuse('The config does not set allowDelete for it.');
  const tops = [cluster, group].filter((one) => one !== undefined);
  let decided: ResourceDecision | undefined;
  for (const protection of ['protect', 'retain'] as const) {
    const tagged = [...tops, ...contents].filter(({ tags }) => hasProtection(protection, tags));
    if (tagged.length === 0) continue;
    const names = listOf(
      tagged.map(({ name }) => name),
      10,
    );
    decided ??= refuse(
      `The tag unwind-${protection} is on ${names}, and nothing in a node resource group outlives its cluster.`,
    );
  }
  return refusalForLock(tops.flatMap(({ id }) => locksOnDeleting(id, locks))) ?? decided;
}

function reasonFor({ cluster, group, contents }: WholeCluster, flagged: ArmResource[]): string {
  const held = count(contents.length, 'resource');
  const opening = cluster
    ? `The whole cluster goes${group ? `, and with it ${held} in ${group.name}` : ''}.`
    : `It is the node resource group of ${group?.managedBy}, which is gone, and holds ${held}.`;
  if (flagged.length === 0) return opening;
  return `${opening} Put there by a user, or meant to stay: ${listOf(flagged.map(label), 10)}.`;
}
