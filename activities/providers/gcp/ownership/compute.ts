// What every Compute resource has, and how Unwind names one.
import { byProtection, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import type { Resource } from '../../../../model/resource.ts';

export interface ComputeResource {
  /** A number, which a replacement of the same name does not get. */
  id: string;
  name: string;
  selfLink: string;
  creationTimestamp?: string;
  description?: string;
  labels?: Record<string, string>;
}

/** A link from `projects/` on. Links differ in their host and version. */
export function pathOf(link: string): string {
  return link.replace(/^.*?\/(?=projects\/)/, '');
}

export function uidOf({ selfLink, id }: Pick<ComputeResource, 'selfLink' | 'id'>): string {
  return `${pathOf(selfLink)}@${id}`;
}

export function resourceOf(
  { account }: { account: string },
  kind: string,
  item: ComputeResource,
): Resource {
  const cloudId = pathOf(item.selfLink);
  return { system: 'gcp', kind, name: item.name, uid: uidOf(item), account, cloudId };
}

/** What `unwind-protect` or `unwind-retain` decides for something that would otherwise go. */
export function byProtectionLabel(
  { labels }: Pick<ComputeResource, 'labels'>,
  subject = 'It',
): ResourceDecision | undefined {
  return byProtection(labels, (protection) => `${subject} is labelled unwind-${protection}.`);
}
