// What an ownership rule decides about one resource, in any cloud.
import type { CloudFinding } from './findings.ts';

export type Tags = Record<string, string>;

/** A finding without its resource. */
export type ResourceDecision = Pick<CloudFinding, 'decision' | 'reason'> &
  Partial<Omit<CloudFinding, 'resource'>>;

export const keep = (reason: string): ResourceDecision => ({ decision: 'keep', reason });
export const refuse = (reason: string): ResourceDecision => ({ decision: 'refuse', reason });

export const isToBeDeleted = (found: ResourceDecision | undefined) => found?.decision === 'delete';

export function after(first: CloudFinding[], reason: string): CloudFinding['after'] {
  return first.map(({ resource }) => ({ uid: resource.uid, reason }));
}
