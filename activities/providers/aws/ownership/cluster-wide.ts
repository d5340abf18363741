import type { CloudFinding, CloudScope } from '../../../../model/cloud/findings.ts';
import { decideEks, replacement } from '../resources/cluster.ts';
import { decideBalancers } from '../resources/load-balancer.ts';
import { judgeNodes } from '../resources/network-interface.ts';
import { withGroupRules } from '../resources/security-group-rule.ts';
import { decideSecurityGroups } from '../resources/security-group.ts';
import { decideTargetGroups } from '../resources/target-group.ts';
import { decideVolumes } from '../resources/volume.ts';
import { isToBeDeleted } from './decision.ts';
import { orderAfterFrontends } from './frontend-nlb.ts';
import type { AwsInventory, AwsRuleContext } from './inventory.ts';

/** What is to become of everything in an account that bears on the environment. */
export function judgeAws(inventory: AwsInventory, given: AwsRuleContext): CloudFinding[] {
  const vpcId = inventory.cluster?.vpcId ?? given.vpcId ?? rememberedVpc(given.scope);
  const context = { ...given, vpcId };
  const replaced = replacement(inventory, context);
  if (replaced) return [replaced];

  const balancers = decideBalancers(inventory, context);
  const network = [
    ...orderAfterFrontends(
      inventory,
      [...balancers, ...decideTargetGroups(inventory, balancers, context)],
      context,
    ),
    ...decideSecurityGroups(inventory, balancers, context),
  ];
  const parts = decideEks(inventory, context);
  const clusterStays = parts.length > 0 && !parts.some(isToBeDeleted);
  return [
    ...withGroupRules(inventory, network, context),
    ...decideVolumes(inventory, context),
    ...parts,
    ...judgeNodes(inventory, context),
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
