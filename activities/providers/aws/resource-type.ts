import type { Resource } from '../../../model/resource.ts';
import { isDeepStrictEqual } from 'node:util';
import {
  uidOf,
  type AwsRuleContext,
  type EksCluster,
  type AwsInventory,
  type AwsItem,
} from './ownership/inventory.ts';
import { subjectOf } from './ownership/decision.ts';
import type { CloudFinding } from '../../../model/cloud/findings.ts';
import type { Outcome } from '../provider.ts';
import type { AwsCall } from './connection.ts';

export interface AwsSession extends AwsCall {
  context: AwsRuleContext;
  /** Absent when the cluster is not on EKS, or is gone. */
  cluster?: EksCluster;
}

export interface AwsAttempt extends AwsSession {
  /** What the survey saw. */
  inventory: AwsInventory;
}

/** How one kind of resource is found, and checked again and deleted. The rules are in the model. */
export interface ResourceType {
  kind: string;
  /** Absent when it is read as part of another type. */
  find?(session: AwsSession): Promise<Partial<AwsInventory>>;
  /** Asks AWS for this one resource by its id. A replacement under the same id does not count. */
  exists(resource: Resource, session: AwsSession): Promise<boolean>;
  carryOut(finding: CloudFinding, attempt: AwsAttempt): Promise<Outcome>;
}

export function listedItem<T extends AwsItem>(items: T[], finding: CloudFinding): T {
  const item = items.find((it) => uidOf(it) === subjectOf(finding));
  if (!item) throw new Error(`${finding.resource.name} is not part of this survey`);
  return item;
}

export const CHANGED: Outcome = {
  waiting: 'It changed since it was read, and will be read again.',
};

/** AWS has no conditional delete, so this acts only if a fresh read shows the same proof. */
export async function ifUnchanged<T extends AwsItem>(
  before: AwsItem,
  now: T | undefined,
  act: (now: T) => Promise<Outcome>,
): Promise<Outcome> {
  if (!now || uidOf(now) !== uidOf(before)) return 'done';
  return isDeepStrictEqual(now.tags, before.tags) ? act(now) : CHANGED;
}
