import { paginateDescribeInstances } from '@aws-sdk/client-ec2';
import type { Ec2Instance } from '../ownership/inventory.ts';
import { Refused } from '../../../../model/errors.ts';
import type { AwsCall } from '../connection.ts';
import { collectFiltered, deleteUnlessBusy, tagsFrom } from '../replies.ts';
import { ifUnchanged, listedItem, type ResourceType } from '../resource-type.ts';

export const instances: ResourceType = {
  kind: 'Instance',

  async find(session) {
    const { scope, clusterName } = session.context;
    if (!scope.wholeCluster) return {};
    const key = `kubernetes.io/cluster/${clusterName}`;
    return { instances: await readInstances(session, 'tag-key', [key]) };
  },

  async exists({ uid }, session) {
    const found = await readInstances(session, 'instance-id', [uid]);
    return found.some(({ state }) => state !== 'terminated');
  },

  async carryOut(finding, attempt) {
    const before = listedItem(attempt.inventory.instances, finding);
    const [now] = await readInstances(attempt, 'instance-id', [before.id]);
    return ifUnchanged(before, now, async ({ id, state }) => {
      if (state === 'terminated') return 'done';
      if (state === 'shutting-down') return { waiting: 'It is shutting down.' };
      const call = attempt.aws.ec2.terminateInstances({ InstanceIds: [id] }, attempt.options);
      if (await deleteUnlessBusy(call, ['InvalidInstanceID.NotFound'], ['OperationNotPermitted'])) {
        return 'done';
      }
      throw new Refused(`The instance ${id} has termination protection`);
    });
  },
};

export async function readInstances({ aws, options }: AwsCall, filter: string, values: string[]) {
  const listed = await collectFiltered(
    filter,
    values,
    (input) => paginateDescribeInstances({ client: aws.ec2 }, input, options),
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
