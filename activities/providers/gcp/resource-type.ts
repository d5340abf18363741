import { randomUUID } from 'node:crypto';
import type { CloudFinding } from '../../../model/cloud/findings.ts';
import type { Resource } from '../../../model/resource.ts';
import { CHANGED, type ResourceType, type WriteOutcome } from '../resource-type.ts';
import type { Google } from './api.ts';
import { begin, follow } from './operations.ts';
import { byProtectionLabel, uidOf, type ComputeResource } from './ownership/compute.ts';
import type { ComputeInventory } from './ownership/context.ts';
import type { GcpSession } from './session.ts';

export type GcpResourceType = ResourceType<GcpSession, ComputeInventory>;

/** Undefined when it is gone, or when a replacement has its name. */
async function readById<T extends ComputeResource>(
  google: Google,
  { cloudId = '', uid }: Resource,
): Promise<T | undefined> {
  const current = await google.get<T>('compute', cloudId);
  if (current && !current.id) throw new Error(`Google gave no id for ${cloudId}`);
  return current && uidOf(current) === uid ? current : undefined;
}

/** The `exists` of any Compute resource. */
export async function existsById(resource: Resource, { google }: GcpSession) {
  if (!resource.cloudId?.startsWith(`${google.project}/`)) return undefined;
  return (await readById(google, resource)) !== undefined;
}

/** Compute deletes by name and takes no precondition, so the resource is read and checked just before. */
export async function deleteChecked<T extends ComputeResource>(
  google: Google,
  finding: CloudFinding,
  obstacle?: (current: T) => WriteOutcome | undefined,
): Promise<WriteOutcome> {
  const { resource, memo } = finding;
  const read = () => readById<T>(google, resource);
  if (memo?.operation) return follow(google, 'compute', finding, async () => Boolean(await read()));
  const current = await read();
  if (!current) return 'done';
  if (byProtectionLabel(current)) return CHANGED;
  // With it, a request that is sent again cannot delete a replacement.
  const query = { requestId: randomUUID() };
  return (
    obstacle?.(current) ??
    begin(finding, () => google.send('DELETE', 'compute', resource.cloudId ?? '', { query }))
  );
}
