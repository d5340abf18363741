import type { CloudFinding } from '../../../model/cloud/findings.ts';
import {
  CHANGED,
  type RemovalAttempt,
  type ResourceType,
  type WriteOutcome,
} from '../resource-type.ts';
import type { Arm } from './arm.ts';
import { begin, follow, removing } from './operations.ts';
import { same, uidOf, type ArmResource } from './ownership/arm.ts';
import { byProtectionTag, type AzureInventory } from './ownership/scope.ts';
import type { AzureSession } from './session.ts';

export type AzureAttempt = RemovalAttempt<AzureSession, AzureInventory>;

/** `Listed` is what a type adds to the inventory, such as `{ snapshots: Snapshot[] }`. */
export type AzureResourceType<Listed = unknown> = ResourceType<
  AzureSession,
  AzureInventory & Listed
>;

/** These deletes take no precondition, so the resource is read and checked just before. */
export async function deleteChecked<T extends ArmResource>(
  arm: Arm,
  finding: CloudFinding,
  version: string,
  obstacle: (current: T) => WriteOutcome | undefined,
): Promise<WriteOutcome> {
  const { cloudId = '', uid } = finding.resource;
  const read = async () => {
    const current = await arm.get<T>(cloudId, version);
    return current && uidOf(current) === uid ? current : undefined;
  };
  const deleting = (current: T) => same(current.properties?.provisioningState, 'Deleting');
  if (finding.memo?.operation) {
    return follow(arm, finding, async () => {
      const current = await read();
      return !current ? 'gone' : deleting(current) ? 'changing' : 'there';
    });
  }
  const current = await read();
  if (!current) return 'done';
  if (deleting(current)) return { waiting: removing(finding) };
  if (byProtectionTag(current)) return CHANGED;
  return obstacle(current) ?? begin(finding, () => arm.send('delete', arm.url(cloudId, version)));
}
