import type { KubeObject } from './object.ts';

/** One JSON Patch operation. The sender adds a test of the object's UID before the first. */
export type PatchOp =
  { op: 'test' | 'add' | 'replace'; path: string; value: unknown } | { op: 'remove'; path: string };

export type MetadataMap = 'labels' | 'annotations';

/** The JSON Pointer to one label or annotation. */
export function metadataPath(map: MetadataMap, key: string): string {
  return `/metadata/${map}/${key.replaceAll('/', '~1')}`;
}

/** Removes these entries alone, and fails if the list has shifted since it was read. */
export function withoutFinalizers(object: KubeObject, finalizers: string[]): PatchOp[] {
  return object.finalizers
    .map((value, index) => ({ value, path: `/metadata/finalizers/${index}` }))
    .filter(({ value }) => finalizers.includes(value))
    .reverse()
    .flatMap(({ value, path }): PatchOp[] => [
      { op: 'test', path, value },
      { op: 'remove', path },
    ]);
}

/** Sets one annotation, and never replaces those that someone else has added meanwhile. */
export function withAnnotation(
  { hasAnnotations }: Pick<KubeObject, 'hasAnnotations'>,
  key: string,
  value: string,
): PatchOp[] {
  if (hasAnnotations) return [{ op: 'add', path: metadataPath('annotations', key), value }];
  const path = '/metadata/annotations';
  return [
    { op: 'test', path, value: null },
    { op: 'add', path, value: { [key]: value } },
  ];
}

/** A change that can be taken back, whatever else has changed on the object since. */
export type Undo =
  | { type: 'patch'; patch: PatchOp[] }
  | { type: 'finalizer'; finalizer: string }
  | { type: 'scale-back'; runId: string }
  | { type: 'webhook-policy'; webhook: string }
  | { type: 'webhook-exemption'; webhook: string; namespaces: string[] };
