import {
  byProtection,
  isToBeDeleted,
  keep,
  type ResourceDecision,
  type Tags,
} from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { keptForUser, stillKeptForUser } from '../../../../model/cloud/scope.ts';
import { uidOf, type AwsItem, type AwsRuleContext } from './inventory.ts';
import { outlivesCluster } from './tags.ts';

export function finding(
  kind: string,
  item: AwsItem,
  decided: ResourceDecision,
  context: AwsRuleContext,
): CloudFinding {
  const { name, id: cloudId, createdAt } = item;
  const resource = { system: 'aws' as const, kind, name, uid: uidOf(item), cloudId };
  return {
    owners: [],
    after: [],
    createdAt,
    ...decided,
    resource: { ...resource, account: context.account },
  };
}

export function byProtectionTag(tags: Tags): ResourceDecision | undefined {
  return byProtection(tags, (protection) => `It is tagged unwind/${protection}.`);
}

/** Clocks differ, and a cluster takes longer than this to replace. */
const CLEARLY_OLDER_MS = 10 * 60_000;

/**
 * Why a resource whose tags name the environment is not its own. `inUse` says that a live object
 * of this cluster points at it, so that its age says nothing.
 */
export function whyNotOurs(
  item: AwsItem,
  context: AwsRuleContext,
  inUse = false,
): ResourceDecision | undefined {
  const { vpcId, clusterName, scope } = context;
  if (vpcId && item.vpcId && item.vpcId !== vpcId) {
    return keep(`It is in ${item.vpcId}, and the cluster is in ${vpcId}.`);
  }
  const age = Date.parse(scope.clusterCreatedAt ?? '') - Date.parse(item.createdAt ?? '');
  if (age > CLEARLY_OLDER_MS && !inUse) {
    return keep(`It is older than the cluster, so it belongs to an earlier ${clusterName}.`);
  }
  const earlier = stillKeptForUser(scope, uidOf(item));
  if (earlier) return keptForUser(earlier.reason);
  const shared = outlivesCluster(item.tags, clusterName);
  return shared ? keep(shared) : undefined;
}

/** The last check before a deletion. A protection tag counts only on what would otherwise be deleted. */
export function unlessKept(
  decided: ResourceDecision,
  item: AwsItem,
  context: AwsRuleContext,
  inUse = false,
): ResourceDecision {
  const kept =
    isToBeDeleted(decided) && (whyNotOurs(item, context, inUse) ?? byProtectionTag(item.tags));
  return kept ? { ...kept, owners: decided.owners ?? [] } : decided;
}

/** The step that switches deletion protection off. It has no `cloudId`, as nothing is deleted. */
export function liftProtection(target: CloudFinding): CloudFinding {
  const { kind, name, uid } = target.resource;
  return {
    resource: { ...target.resource, uid: uid + PROTECTION, cloudId: undefined },
    decision: 'edit',
    reason: 'Its deletion protection must be switched off first.',
    owners: target.owners,
    after: [],
    phase: target.phase,
    beforeOwners: true,
    needs: {
      kind: 'lift-protection',
      cause: uid,
      reason: `${kind} ${name} has deletion protection. Approving switches that off, and it is then deleted.`,
      leaks: [],
    },
  };
}

const PROTECTION = '#deletion-protection';

/** The uid of the resource that a finding acts on. */
export function subjectOf({ resource: { uid } }: CloudFinding): string {
  return uid.endsWith(PROTECTION) ? uid.slice(0, -PROTECTION.length) : uid;
}
