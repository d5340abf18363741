import type { Resource } from '../../../model/resource.ts';
import { same, uidOf, type ArmResource } from './ownership/arm.ts';
import { byProtectionTag } from './ownership/scope.ts';
import type { CloudFinding } from '../../../model/cloud/findings.ts';
import type { Outcome } from '../provider.ts';
import type { Arm } from './arm.ts';
import type { AzureSession } from './session.ts';
import { begin, follow, removing } from './operations.ts';

export interface AzureAttempt {
  arm: Arm;
  session: AzureSession;
  /** A whole new survey of the same scope. */
  listAgain(): Promise<{ session: AzureSession; findings: CloudFinding[] }>;
}

/** One type of Azure resource. */
export interface AzureResourceType {
  /** The `resource.kind` of the findings that it removes, and of their contents. */
  names: string[];
  /** Adds to, or revises, what the kinds before it in the registry found. */
  find(session: AzureSession, found: CloudFinding[]): Promise<CloudFinding[]>;
  /** Asks Azure for this one resource by its id. A replacement under the same id does not count. */
  exists(resource: Resource, session: AzureSession): Promise<boolean>;
  remove(finding: CloudFinding, attempt: AzureAttempt): Promise<Outcome>;
}

export const CHANGED = { waiting: 'It changed after it was looked at, and will be judged again.' };

export async function existsAt(arm: Arm, { cloudId = '', uid }: Resource, version: string) {
  const current = await arm.get<ArmResource>(cloudId, version);
  return current !== undefined && uidOf(current) === uid;
}

/** These deletes take no precondition, so the resource is read and checked just before. */
export async function deleteChecked<T extends ArmResource>(
  arm: Arm,
  finding: CloudFinding,
  version: string,
  obstacle: (current: T) => Outcome | undefined,
): Promise<Outcome> {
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
