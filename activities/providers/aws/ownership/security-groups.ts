import { serviceClaim, unprovenNlbGroup } from './service-security-groups.ts';
import { describe } from '../../../../model/resource.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import {
  coversNamespace,
  goes,
  keptForUser,
  recall,
  stays,
} from '../../../../model/cloud/scope.ts';
import { claimOf, isClusterSecurityGroup, type Claim } from './tags.ts';
import { uidOf, type Context, type Inventory, type SecurityGroup } from './inventory.ts';
import { toDelete, groupMembers, ownerStanding } from './owners.ts';
import { after, finding, isToBeDeleted, keep, unlessSpared, type Verdict } from './decision.ts';

/** `earlier` holds the findings on load balancers and network interfaces. */
export function judgeSecurityGroups(inventory: Inventory, earlier: CloudFinding[], at: Context) {
  const found = new Map(earlier.map((it) => [it.resource.uid, it]));
  const balancers = [...inventory.balancers, ...inventory.classicBalancers];
  return inventory.securityGroups.flatMap((group) => {
    const users = balancers.filter(({ securityGroups }) => securityGroups.includes(group.id));
    const going = users.flatMap((it) => found.get(uidOf(it)) ?? []).filter(isToBeDeleted);
    const keeper = users.find((it) => !isToBeDeleted(found.get(uidOf(it))));
    const claim = claimOf(group.tags, at.clusterName) ?? serviceClaim(group, inventory, at);

    const standing = claim?.group
      ? groupStanding(group, claim, going, keeper !== undefined, at)
      : claim
        ? ownerStanding(claim, at.scope)
        : (backendStanding(group, going, at) ??
          clusterGroupStanding(group, at) ??
          (users.length === 0 ? unprovenNlbGroup(group, at) : undefined));
    if (!standing) {
      const reason = 'A load balancer that goes uses it, but no tag says that it was made for it.';
      return going.length > 0 ? [finding('SecurityGroup', group, keep(reason), at)] : [];
    }
    const first = after(going, 'A security group cannot go while a load balancer uses it');
    const needed = keeper
      ? keep(`Load balancer ${keeper.name} stays, and uses it.`)
      : suppliedByUser(group, at);
    const verdict = isToBeDeleted(standing) ? (needed ?? { ...standing, after: first }) : standing;
    return [finding('SecurityGroup', group, unlessSpared(verdict, group, at), at)];
  });
}

/** An IngressGroup's security group shares the fate of the group's balancer. */
function groupStanding(
  group: SecurityGroup,
  claim: Claim,
  going: CloudFinding[],
  inUse: boolean,
  { scope }: Context,
): Verdict | undefined {
  const members = groupMembers(claim.group ?? '', scope);
  const involved =
    going.length > 0 ||
    members.some(goes) ||
    coversNamespace(scope, undefined) ||
    isToBeDeleted(recall(scope, group.id));
  if (!involved) return undefined;
  const user = members.find(stays);
  if (user && !inUse) return keptForUser(`${describe(user)} stays in its group.`);
  return toDelete(claim, members.filter(goes), scope);
}

function backendStanding({ tags }: SecurityGroup, going: CloudFinding[], at: Context) {
  const cluster = tags['elbv2.k8s.aws/cluster'];
  if (cluster !== at.clusterName || tags['elbv2.k8s.aws/resource'] !== 'backend-sg') {
    return undefined;
  }
  if (!at.scope.wholeCluster) {
    return going.length > 0 ? keep("All of the cluster's load balancers share it.") : undefined;
  }
  const evidence = `elbv2.k8s.aws/cluster=${cluster} and elbv2.k8s.aws/resource=backend-sg`;
  return { ...toDelete({ evidence }, [], at.scope), phase: 'leftovers' as const };
}

/** EKS deletes it with the cluster, but silently leaves it if anything still uses it. */
function clusterGroupStanding(group: SecurityGroup, at: Context): Verdict | undefined {
  if (!at.scope.wholeCluster || !isClusterSecurityGroup(group, at.clusterName)) return undefined;
  const reason = `EKS made it for the cluster, and tagged it aws:eks:cluster-name=${at.clusterName}.`;
  return { decision: 'delete', reason, phase: 'leftovers' };
}

function suppliedByUser(group: SecurityGroup, { scope }: Context): Verdict | undefined {
  const spellings = [group.id, group.name, group.tags.Name];
  const user = scope.exposures.find(({ annotations }) =>
    Object.entries(annotations).some(
      ([key, value]) =>
        key.endsWith('security-groups') &&
        value.split(',').some((entry) => spellings.includes(entry.trim())),
    ),
  );
  // The annotation goes with its object, and must not be forgotten then.
  const namedBy = user ? describe(user) : recall(scope, group.id)?.memo?.namedBy;
  if (!namedBy) return undefined;
  return { ...keep(`${namedBy} names it in an annotation.`), memo: { namedBy } };
}
