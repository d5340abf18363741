// With `enable-frontend-nlb`, the controller puts an NLB before an Ingress's ALB. The NLB's target
// groups hold the ALB itself, and no tag of theirs names a namespace.
import { after, isToBeDeleted, keep } from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { uidOf, type AwsInventory, type AwsItem, type AwsRuleContext } from './inventory.ts';
import { ownerTagsOf } from './tags.ts';

export function isFrontend({ tags }: AwsItem, context: AwsRuleContext): boolean {
  return /^FrontendNlb(-[^/]*)?$/.test(ownerTagsOf(tags, context.clusterName)?.resourceTag ?? '');
}

function sameStack(a: AwsItem, b: AwsItem, { clusterName }: AwsRuleContext): boolean {
  const stackOf = ({ tags }: AwsItem) => ownerTagsOf(tags, clusterName)?.evidence;
  return a.vpcId === b.vpcId && stackOf(a) === stackOf(b);
}

function findingsOn(items: AwsItem[], findings: CloudFinding[]): CloudFinding[] {
  return findings.filter(({ resource }) => items.some((it) => uidOf(it) === resource.uid));
}

/** The finding on the ALB that a frontend NLB or its target group leads to. */
export function backendOf(
  part: AwsItem,
  inventory: AwsInventory,
  findings: CloudFinding[],
  context: AwsRuleContext,
) {
  const albs = inventory.balancers.filter(
    (it) => !isFrontend(it, context) && sameStack(it, part, context),
  );
  return findingsOn(albs, findings)[0];
}

/** The findings on the frontend NLB and target groups that lead to this ALB. */
function frontendsOf(
  alb: AwsItem,
  parts: AwsItem[],
  findings: CloudFinding[],
  context: AwsRuleContext,
) {
  if (isFrontend(alb, context)) return [];
  const own = parts.filter((it) => isFrontend(it, context) && sameStack(it, alb, context));
  return findingsOn(own, findings);
}

/** An ALB stays with an NLB that stays. `findings` holds those on the balancers. */
export function keptWithFrontend(
  alb: AwsItem,
  { balancers }: AwsInventory,
  findings: CloudFinding[],
  context: AwsRuleContext,
) {
  const staying = frontendsOf(alb, balancers, findings, context).find((it) => !isToBeDeleted(it));
  return staying && keep(`Load balancer ${staying.resource.name} stays, and forwards to it.`);
}

/** AWS refuses to delete an ALB that a target group holds. */
export function orderAfterFrontends(
  inventory: AwsInventory,
  context: AwsRuleContext,
  findings: CloudFinding[],
) {
  return findings.map((found) => {
    const alb = inventory.balancers.find((it) => uidOf(it) === found.resource.uid);
    if (!alb || !isToBeDeleted(found)) return found;
    // A target group that waits for this balancer is one that it forwards to.
    const holders = frontendsOf(alb, inventory.targetGroups, findings, context).filter(
      (it) => isToBeDeleted(it) && !it.after.some(({ uid }) => uid === found.resource.uid),
    );
    const first = after(holders, 'An ALB cannot go while a target group of an NLB holds it');
    return { ...found, after: [...found.after, ...first] };
  });
}
