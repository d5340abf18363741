// With `enable-frontend-nlb`, the controller puts an NLB before an Ingress's ALB. The NLB's target
// groups hold the ALB itself, and no tag of theirs names a namespace.
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { after, isToBeDeleted, keep } from './decision.ts';
import { uidOf, type Context, type Inventory, type Item } from './inventory.ts';
import { claimOf } from './tags.ts';

export function isFrontend({ tags }: Item, at: Context): boolean {
  return /^FrontendNlb(-[^/]*)?$/.test(claimOf(tags, at.clusterName)?.resourceTag ?? '');
}

function sameStack(a: Item, b: Item, { clusterName }: Context): boolean {
  const stackOf = ({ tags }: Item) => claimOf(tags, clusterName)?.evidence;
  return a.vpcId === b.vpcId && stackOf(a) === stackOf(b);
}

function findingsOn(items: Item[], findings: CloudFinding[]): CloudFinding[] {
  return findings.filter(({ resource }) => items.some((it) => uidOf(it) === resource.uid));
}

/** The finding on the ALB that a frontend NLB or its target group leads to. */
export function backendOf(part: Item, inventory: Inventory, findings: CloudFinding[], at: Context) {
  const albs = inventory.balancers.filter((it) => !isFrontend(it, at) && sameStack(it, part, at));
  return findingsOn(albs, findings)[0];
}

/** The findings on the frontend NLB and target groups that lead to this ALB. */
export function frontendsOf(alb: Item, parts: Item[], findings: CloudFinding[], at: Context) {
  if (isFrontend(alb, at)) return [];
  const own = parts.filter((it) => isFrontend(it, at) && sameStack(it, alb, at));
  return findingsOn(own, findings);
}

/** An ALB stays with an NLB that stays. `findings` holds those on the balancers. */
export function keptWithFrontend(
  alb: Item,
  { balancers }: Inventory,
  findings: CloudFinding[],
  at: Context,
) {
  const staying = frontendsOf(alb, balancers, findings, at).find((it) => !isToBeDeleted(it));
  return staying && keep(`Load balancer ${staying.resource.name} stays, and forwards to it.`);
}

/** AWS refuses to delete an ALB that a target group holds. */
export function orderAfterFrontends(inventory: Inventory, findings: CloudFinding[], at: Context) {
  return findings.map((found) => {
    const alb = inventory.balancers.find((it) => uidOf(it) === found.resource.uid);
    if (!alb || !isToBeDeleted(found)) return found;
    const holders = frontendsOf(alb, inventory.targetGroups, findings, at).filter(isToBeDeleted);
    const first = after(holders, 'An ALB cannot go while a target group of an NLB holds it');
    return { ...found, after: [...found.after, ...first] };
  });
}
