import type { AwsCall } from './call.ts';
import { tagsInBatches } from './replies.ts';

export const ELB_NOT_FOUND = [
  'LoadBalancerNotFound',
  'TargetGroupNotFound',
  'ListenerNotFound',
  'RuleNotFound',
];

/** The items that still exist, each with its tags. */
export async function withTags<T extends { id: string }>({ aws, options }: AwsCall, items: T[]) {
  const ids = items.map(({ id }) => id);
  const found = await tagsInBatches(ids, ELB_NOT_FOUND, async (ResourceArns) => {
    const { TagDescriptions = [] } = await aws.elbv2.describeTags({ ResourceArns }, options);
    return TagDescriptions.map(({ ResourceArn, Tags }) => [ResourceArn, Tags]);
  });
  return items.flatMap((item) => {
    const tags = found.get(item.id);
    return tags ? [{ ...item, tags }] : [];
  });
}
