// The namespace that an object outside it says it was made for.
import type { KubeObject } from '../kubernetes/object.ts';
import { CASCADES, HOME_FIELDS, type Cascade } from '../operators/cascades.ts';
import { isOfType, valuesAt } from '../operators/field-paths.ts';

export interface Home {
  namespace: string;
  /** Set where a controller is known to delete it with its source in that namespace. */
  cascade?: Cascade;
}

const FIELDS = [
  ...CASCADES.filter(({ proof }) => proof).flatMap((cascade) => {
    const path = cascade.link.namespace ?? cascade.link['NAMESPACE/NAME'];
    const namespace = cascade.link.namespace ? undefined : /^([^/]+)\/[^/]+$/;
    return path ? [{ path, namespace, cascade }] : [];
  }),
  ...HOME_FIELDS.map((field) => ({ ...field, cascade: undefined })),
];

const known = new WeakMap<KubeObject, Home[]>();

export function homesOf(object: KubeObject): Home[] {
  const homes =
    known.get(object) ??
    FIELDS.filter(({ cascade }) => !cascade || isOfType(object, cascade.to)).flatMap(
      ({ path, namespace: pattern, cascade }) =>
        valuesAt(object, path).flatMap((value) => {
          const namespace = pattern ? pattern.exec(value)?.[1] : value;
          return namespace ? [{ namespace, cascade }] : [];
        }),
    );
  known.set(object, homes);
  return homes;
}
