import type { CloudFinding } from '../findings.ts';
import { exposureOf, recall } from '../scope.ts';
import { sharedOwnerDoubt, ownerOf } from './owners.ts';
import type { DnsContext } from './records.ts';
import type { Ownership } from './registry.ts';

/** `subjects` are the findings on the records that it describes: undefined for a bystander. */
export function ruleOnOwnership(
  { record, labels }: Ownership,
  subjects: (CloudFinding | undefined)[],
  at: DnsContext,
): CloudFinding | undefined {
  const owner = ownerOf(labels, at.ownerId, at.scope);
  const going = subjects.filter((it): it is CloudFinding => it?.decision === 'delete');
  const earlier = recall(at.scope, record.resource.uid);
  const provenEarlier = earlier?.decision === 'delete' && !earlier.needs;
  const follows = going.length > 0 || provenEarlier;
  if (owner.is !== 'ours' && !(follows && ['unlabelled', 'abandoned'].includes(owner.is))) {
    return undefined;
  }
  const base = {
    resource: { ...record.resource, kind: 'DnsOwnershipRecord' },
    owners: owner.is === 'ours' ? owner.owners : [],
    after: [],
  };
  if (going.length < subjects.length) {
    return { ...base, decision: 'keep', reason: 'The record that it describes stays.' };
  }
  if (record.values.length > 1) {
    return {
      ...base,
      decision: 'keep',
      reason: 'It also holds values that external-dns did not write.',
    };
  }
  const live = base.owners.some((owner) => exposureOf(at.scope, owner));
  return {
    ...base,
    decision: 'delete',
    reason: `It marks ${going[0]?.resource.name ?? 'a record that is gone'} as published for ${owner.who}.`,
    after: going.map(({ resource }) => ({ uid: resource.uid, reason: 'It goes with its record' })),
    needs: follows || live ? undefined : sharedOwnerDoubt(at.ownerId),
  };
}
