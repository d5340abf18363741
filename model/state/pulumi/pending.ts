import type { JsonObject } from '../json.ts';
import { listAt, objectAt } from '../shape.ts';
import { withoutLinks } from './repair.ts';
import { readResource, type PulumiResource } from './resource.ts';

const OPERATIONS = ['creating', 'updating', 'deleting', 'reading', 'importing'];

export interface PendingOperation {
  raw: JsonObject;
  resource: PulumiResource;
}

export function readPending(deployment: JsonObject): PendingOperation[] {
  return listAt(deployment.pending_operations, 'pending_operations').map((value, index) => {
    const place = `pending_operations[${index}]`;
    const raw = objectAt(value, place);
    return { raw, resource: readResource(raw.resource, `${place}.resource`) };
  });
}

export function pendingWarning({ raw, resource }: PendingOperation): string {
  const operation = OPERATIONS.find((known) => known === raw.type) ?? 'changing';
  return (
    `Pulumi was interrupted while ${operation} ${resource.entry.address}. Importing discards ` +
    'this pending operation, so check what became of that resource.'
  );
}

/** The operations that concern what stays, with no link to anything else. */
export function keptPending(
  pending: PendingOperation[],
  before: PulumiResource[],
  kept: PulumiResource[],
): JsonObject[] {
  const namesIn = (resources: PulumiResource[]) =>
    new Set<unknown>(
      resources.flatMap(({ entry, id }) => [entry.address, `${entry.address}::${id}`]),
    );
  const [known, staying] = [namesIn(before), namesIn(kept)];
  const went = (name: unknown) => known.has(name) && !staying.has(name);
  return pending
    .filter(({ resource }) => !went(resource.entry.address) && !went(resource.provider))
    .map(({ raw, resource }) => ({
      ...raw,
      resource: withoutLinks(resource.raw, (urn) => !went(urn)),
    }));
}
