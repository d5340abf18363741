// Who wrote which part of an object, from its managedFields.
import type { Manifest } from '../kubernetes/object.ts';

type FieldSet = { [field: string]: FieldSet | undefined };

/** Saved beside each manifest, whose own managedFields are dropped. 0.1.0 saved none of it. */
export interface Provenance {
  /** The field manager that wrote most of its content. */
  author?: string;
  /** The finalizers that came with its manifest, or that a person added. */
  userFinalizers?: string[];
  /** The field managers that added any other finalizer. */
  controllers?: string[];
  /** Helm's entry in managedFields, if it applied the object on the server. It names fields, and holds no values. */
  appliedByHelm?: NonNullable<Manifest['metadata']['managedFields']>[number];
}

export const isPerson = (manager = '') => manager.startsWith('kubectl');

function fieldSets({ metadata }: Manifest) {
  return (metadata.managedFields ?? [])
    .filter(({ subresource }) => subresource !== 'status')
    .map(({ manager = '', fieldsV1 = {} }) => ({ manager, fields: fieldsV1 as FieldSet }));
}

function countFields(fields: FieldSet = {}): number {
  return Object.values(fields).reduce((sum, nested) => sum + 1 + countFields(nested), 0);
}

function contentSize({ 'f:metadata': metadata, 'f:status': _status, ...content }: FieldSet) {
  return countFields(content) + countFields(metadata?.['f:labels']);
}

/** A controller adds its finalizer to an object that someone else wrote. A user's is in the manifest. */
export function provenanceOf(manifest: Manifest): Provenance {
  const sets = fieldSets(manifest);
  const author = sets
    .map(({ manager, fields }) => ({ manager, size: contentSize(fields) }))
    .filter(({ size }) => size > 0)
    .sort((a, b) => b.size - a.size)[0]?.manager;
  const [userFinalizers, controllers] = [new Set<string>(), new Set<string>()];
  for (const finalizer of manifest.metadata.finalizers ?? []) {
    for (const { manager, fields } of sets) {
      if (!fields['f:metadata']?.['f:finalizers']?.[`v:${JSON.stringify(finalizer)}`]) continue;
      if (manager === author || isPerson(manager)) userFinalizers.add(finalizer);
      // Without an author, nothing tells whoever created the object from its controller.
      else if (author !== undefined) controllers.add(manager);
    }
  }
  const listed = (set: Set<string>) => (set.size > 0 ? [...set] : undefined);
  const appliedByHelm = manifest.metadata.managedFields?.find(
    ({ manager = '', operation, subresource }) =>
      /helm/i.test(manager) && operation === 'Apply' && !subresource,
  );
  return {
    author,
    userFinalizers: listed(userFinalizers),
    controllers: listed(controllers),
    appliedByHelm,
  };
}

/** Unwind's own. The API server names a field manager after the client's user agent. */
export const FIELD_MANAGER = 'unwind';

/** The field managers that own the value at this path, or any part of it. */
export function managersAt(manifest: Manifest, path: string[]): string[] {
  const owns = (fields: FieldSet | undefined, [key, ...rest]: string[]): boolean => {
    if (!fields || key === undefined) return !!fields;
    const nested = fields[`f:${key}`];
    // A field with no entries below it is owned whole.
    return (!!nested && Object.keys(nested).length === 0) || owns(nested, rest);
  };
  return fieldSets(manifest)
    .filter(({ fields }) => owns(fields, path))
    .map(({ manager }) => manager);
}
