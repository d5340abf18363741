// What an ownership rule decides about one resource, in any cloud.
import { hasProtection, type Protection } from '../protection.ts';
import type { CloudFinding } from './findings.ts';

export type Tags = Record<string, string>;

/** A finding without its resource. */
export type ResourceDecision = Pick<CloudFinding, 'decision' | 'reason'> &
  Partial<Omit<CloudFinding, 'resource'>>;

export const keep = (reason: string): ResourceDecision => ({ decision: 'keep', reason });
export const refuse = (reason: string): ResourceDecision => ({ decision: 'refuse', reason });

/** What a protection tag decides for something that would otherwise go. Each cloud words its own reason. */
export function byProtection(
  tags: Tags | undefined,
  reasonFor: (protection: Protection) => string,
): ResourceDecision | undefined {
  if (hasProtection('protect', tags)) return refuse(reasonFor('protect'));
  return hasProtection('retain', tags)
    ? { ...keep(reasonFor('retain')), retained: true }
    : undefined;
}

export const isToBeDeleted = (found: ResourceDecision | undefined) => found?.decision === 'delete';

export function after(first: CloudFinding[], reason: string): CloudFinding['after'] {
  return first.map(({ resource }) => ({ uid: resource.uid, reason }));
}
