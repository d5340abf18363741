import { keep, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import { Refused } from '../../../../model/errors.ts';
import type { AwsCall } from '../call.ts';
import { finding, unlessKept } from '../ownership/decision.ts';
import type { AwsRuleContext, Ec2Instance } from '../ownership/inventory.ts';
import { clusterTag } from '../ownership/tags.ts';
import { collectFiltered, tagsFrom, whyBusy, WITH_MANAGED } from '../replies.ts';
import { ifUnchanged, listedItem, type AwsResourceType } from '../resource-type.ts';

export const instances: AwsResourceType = {
  kinds: ['Instance'],
  permissions: [
    { policy: 'plan', actions: ['ec2:DescribeInstances'] },
    { policy: 'clusters', actions: ['ec2:TerminateInstances'], on: ['ec2:instance/*'] },
  ],

  async list(session) {
    const { scope, clusterName } = session.context;
    if (!scope.wholeCluster) return { instances: [] };
    const key = `kubernetes.io/cluster/${clusterName}`;
    return { instances: await readInstances(session, 'tag-key', [key]) };
  },

  decide: (inventory, context) =>
    inventory.instances.flatMap((instance) => {
      const decided = context.scope.wholeCluster && decideInstance(instance, context);
      return decided ? [finding('Instance', instance, decided, context)] : [];
    }),

  async exists({ uid }, session) {
    const found = await readInstances(session, 'instance-id', [uid]);
    return found.some(({ state }) => state !== 'terminated');
  },

  async remove(finding, attempt) {
    const before = listedItem(attempt.inventory.instances, finding);
    const [now] = await readInstances(attempt, 'instance-id', [before.id]);
    return ifUnchanged(before, now, async ({ id, state }) => {
      if (state === 'terminated') return 'done';
      if (state === 'shutting-down') return { waiting: 'It is shutting down.' };
      const call = attempt.aws.ec2.terminateInstances({ InstanceIds: [id] }, attempt.options);
      const busy = await whyBusy(call, ['InvalidInstanceID.NotFound'], ['OperationNotPermitted']);
      if (busy) throw new Refused(`The instance ${id} may have termination protection. ${busy}`);
      return 'done';
    });
  },
};

export async function readInstances({ aws, options }: AwsCall, filter: string, values: string[]) {
  const listed = await collectFiltered(
    filter,
    values,
    (input) =>
      aws.sdk.ec2.paginateDescribeInstances(
        { client: aws.ec2 },
        { ...input, ...WITH_MANAGED },
        options,
      ),
    (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances),
  );
  return listed.map(({ InstanceId: id = '', ...it }): Ec2Instance => ({
    id,
    name: id,
    state: it.State?.Name ?? 'unknown',
    tags: tagsFrom(it.Tags),
    vpcId: it.VpcId,
    createdAt: it.LaunchTime?.toISOString(),
  }));
}

const KARPENTER_TAGS = ['karpenter.sh/nodepool', 'karpenter.sh/provisioner-name'];

function decideInstance(
  instance: Ec2Instance,
  context: AwsRuleContext,
): ResourceDecision | undefined {
  const { tags, state } = instance;
  const cluster = clusterTag(tags, context.clusterName);
  const goesWithEks = 'eks:nodegroup-name' in tags || 'eks:kubernetes-node-pool-name' in tags;
  if (!cluster || state === 'terminated' || goesWithEks) return undefined;
  const pool = KARPENTER_TAGS.find((key) => key in tags);
  if (!pool) return keep("It has the cluster's tag, but neither EKS nor Karpenter made it.");
  const reason = `It is tagged ${cluster} and ${pool}=${tags[pool]}.`;
  return unlessKept({ decision: 'delete', reason, phase: 'leftovers' }, instance, context);
}
