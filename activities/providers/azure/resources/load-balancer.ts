import pLimit, { type LimitFunction } from 'p-limit';
import { uidOf, type BalancerPart, type LoadBalancer } from '../ownership/arm.ts';
import { frontendUid, partsOf, partUids, usersOf, without } from '../ownership/balancer-parts.ts';
import { balancerFindings } from '../ownership/load-balancers.ts';
import { byProtectionTag } from '../ownership/scope.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import type { Outcome } from '../../provider.ts';
import { API, type Arm } from '../arm.ts';
import { begin, follow } from '../operations.ts';
import { CHANGED, type AzureResourceType } from '../resource-type.ts';
import { readNetwork } from './public-ip.ts';

/** Edits of one balancer would only spoil each other's ETags, so this process takes them in turn. */
const queues = new Map<string, LimitFunction>();

export const loadBalancerParts: AzureResourceType = {
  names: ['LoadBalancerRules', 'LoadBalancerFrontend', 'LoadBalancerRule', 'LoadBalancerProbe'],
  find: async (session, found) => [
    ...found,
    ...balancerFindings(session.context, await readNetwork(session)),
  ],
  async exists({ uid }, { arm }) {
    const [id = ''] = /^.+?\/loadbalancers\/[^/#]+/.exec(uid) ?? [];
    const balancer = await arm.get<LoadBalancer>(id, API.network);
    return balancer !== undefined && partUids(balancer).includes(uid);
  },
  async remove(finding, { arm }) {
    const id = finding.memo?.balancer ?? '';
    const queue = queues.get(id) ?? pLimit(1);
    queues.set(id, queue);
    try {
      return await queue(() => takeOff(arm, id, finding));
    } finally {
      if (queue.activeCount + queue.pendingCount === 0) queues.delete(id);
    }
  },
};

/** What is left of the finding on the balancer as it is now. */
function partsLeft({ resource, memo }: CloudFinding, balancer: LoadBalancer): BalancerPart[] {
  if (!resource.uid.startsWith(`${uidOf(balancer)}/`)) return [];
  if (resource.kind === 'LoadBalancerRules') {
    const { rules, probes } = partsOf(balancer, memo?.prefix ?? '');
    return [...rules, ...probes];
  }
  const frontends = balancer.properties.frontendIPConfigurations ?? [];
  return frontends.filter(({ id }) => frontendUid(balancer, id) === resource.uid);
}

async function takeOff(arm: Arm, id: string, finding: CloudFinding): Promise<Outcome> {
  const read = () => arm.get<LoadBalancer>(id, API.network);
  const busy = ({ properties }: LoadBalancer) =>
    ['Updating', 'Deleting'].includes(properties.provisioningState ?? '');
  if (finding.memo?.operation) {
    return follow(arm, finding, async () => {
      const balancer = await read();
      if (!balancer || partsLeft(finding, balancer).length === 0) return 'gone';
      return busy(balancer) ? 'changing' : 'there';
    });
  }

  const balancer = await read();
  const parts = balancer ? partsLeft(finding, balancer) : [];
  if (!balancer || parts.length === 0) return 'done';
  // A second write would cancel the first, which may be the controller's, for another Service.
  if (busy(balancer)) return { waiting: `Load balancer ${balancer.name} is being updated.` };
  const edited = without(balancer, parts);
  const [user] = parts.flatMap((part) => usersOf(edited, part));
  if (user) return { waiting: `Rule ${user.name} still uses it.` };
  if (byProtectionTag(balancer) || edited.properties.frontendIPConfigurations?.length === 0)
    return CHANGED;
  if (!balancer.etag)
    throw new Error(`Azure gave no ETag for ${id}, so it cannot be edited safely`);

  const write = { body: edited, headers: { 'if-match': balancer.etag } };
  return begin(finding, () => arm.send('put', arm.url(id, API.network), write));
}
