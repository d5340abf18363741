import type { Resource } from '../../../model/resource.ts';
import { isDeepStrictEqual } from 'node:util';
import {
  uidOf,
  type Context,
  type EksCluster,
  type Inventory,
  type Item,
} from './ownership/inventory.ts';
import { subjectOf } from './ownership/decision.ts';
import type { CloudFinding } from '../../../model/cloud/findings.ts';
import type { Outcome } from '../provider.ts';
import type { Session } from './connection.ts';

export interface Look extends Session {
  at: Context;
  /** Absent when the cluster is not on EKS, or is gone. */
  cluster?: EksCluster;
}

export interface Attempt extends Look {
  /** What the survey saw. */
  inventory: Inventory;
}

/** How one kind of resource is found, and checked again and deleted. The rules are in the model. */
export interface ResourceType {
  kind: string;
  /** Absent when it is read as part of another type. */
  find?(look: Look): Promise<Partial<Inventory>>;
  /** Asks AWS for this one resource by its id. A replacement under the same id does not count. */
  exists(resource: Resource, look: Look): Promise<boolean>;
  carryOut(finding: CloudFinding, attempt: Attempt): Promise<Outcome>;
}

export function surveyed<T extends Item>(items: T[], finding: CloudFinding): T {
  const item = items.find((it) => uidOf(it) === subjectOf(finding));
  if (!item) throw new Error(`${finding.resource.name} is not part of this survey`);
  return item;
}

export const CHANGED: Outcome = {
  waiting: 'It changed since it was read, and will be read again.',
};

/** AWS has no conditional delete, so this acts only if a fresh read shows the same proof. */
export async function ifUnchanged<T extends Item>(
  before: Item,
  now: T | undefined,
  act: (now: T) => Promise<Outcome>,
): Promise<Outcome> {
  if (!now || uidOf(now) !== uidOf(before)) return 'done';
  return isDeepStrictEqual(now.tags, before.tags) ? act(now) : CHANGED;
}
