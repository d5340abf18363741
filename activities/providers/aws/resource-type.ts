import { isDeepStrictEqual } from 'node:util';
import type { CloudFinding } from '../../../model/cloud/findings.ts';
import {
  CHANGED,
  type RemovalAttempt,
  type ResourceType,
  type WriteOutcome,
} from '../resource-type.ts';
import type { AwsCall } from './call.ts';
import { subjectOf } from './ownership/decision.ts';
import {
  uidOf,
  type AwsInventory,
  type AwsItem,
  type AwsRuleContext,
  type EksCluster,
} from './ownership/inventory.ts';

export interface AwsSession extends AwsCall {
  context: AwsRuleContext;
  managed: boolean;
  /** Absent when the cluster is not on EKS, or is gone. */
  cluster?: EksCluster;
}

export type AwsAttempt = RemovalAttempt<AwsSession, AwsInventory>;

/** `Listed` is what a type adds to the inventory, such as `{ snapshots: Snapshot[] }`. */
export type AwsResourceType<Listed = unknown> = ResourceType<AwsSession, AwsInventory & Listed>;

export function listedItem<T extends AwsItem>(items: T[], finding: CloudFinding): T {
  const item = items.find((it) => uidOf(it) === subjectOf(finding));
  if (!item) throw new Error(`${finding.resource.name} was not listed`);
  return item;
}

/** AWS has no conditional delete, so this acts only if a fresh read shows the same proof. */
export async function ifUnchanged<T extends AwsItem>(
  before: AwsItem,
  now: T | undefined,
  act: (now: T) => Promise<WriteOutcome>,
): Promise<WriteOutcome> {
  if (!now || uidOf(now) !== uidOf(before)) return 'done';
  return isDeepStrictEqual(now.tags, before.tags) ? act(now) : CHANGED;
}
