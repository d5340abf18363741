import { orderAfterFrontends } from './frontend-nlb.ts';
import type { CloudFinding, CloudScope } from '../../../../model/cloud/findings.ts';
import { judgeBalancers } from './balancers.ts';
import { judgeEks, replacement } from './eks.ts';
import type { Context, Inventory } from './inventory.ts';
import { judgeNodes } from './nodes.ts';
import { withGroupRules } from './security-group-rules.ts';
import { judgeSecurityGroups } from './security-groups.ts';
import { judgeTargetGroups } from './target-groups.ts';
import { isToBeDeleted } from './decision.ts';
import { judgeVolumes } from './volumes.ts';

/** What is to become of everything in an account that bears on the environment. */
export function judgeAws(inventory: Inventory, context: Context): CloudFinding[] {
  const vpcId = inventory.cluster?.vpcId ?? context.vpcId ?? rememberedVpc(context.scope);
  const at = { ...context, vpcId };
  const replaced = replacement(inventory, at);
  if (replaced) return [replaced];

  const balancers = judgeBalancers(inventory, at);
  const network = [
    ...orderAfterFrontends(
      inventory,
      [...balancers, ...judgeTargetGroups(inventory, balancers, at)],
      at,
    ),
    ...judgeSecurityGroups(inventory, balancers, at),
  ];
  const parts = judgeEks(inventory, at);
  const clusterStays = parts.length > 0 && !parts.some(isToBeDeleted);
  return [
    ...withGroupRules(inventory, network, at),
    ...judgeVolumes(inventory, at),
    ...parts,
    ...judgeNodes(inventory, at),
  ]
    .map((found) => (clusterStays && found.phase ? keptWithCluster(found) : found))
    .map((found) => (vpcId ? { ...found, memo: { ...found.memo, clusterVpc: vpcId } } : found));
}

function rememberedVpc({ remembered }: CloudScope): string | undefined {
  return remembered.find(({ memo }) => memo?.clusterVpc)?.memo?.clusterVpc;
}

function keptWithCluster({ resource, owners }: CloudFinding): CloudFinding {
  return {
    resource,
    owners,
    decision: 'keep',
    reason: 'The cluster stays, and needs it.',
    after: [],
  };
}
