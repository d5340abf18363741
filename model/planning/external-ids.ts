// The things outside Kubernetes that an object stands for.
import { hasControllerFinalizer } from '../controllers/finalizers.ts';
import type { Inventory } from '../kubernetes/inventory.ts';
import { isCustom } from '../kubernetes/kinds.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import {
  CONVENTIONAL,
  EXTERNAL_RESOURCES,
  GLOBAL_ID_FIELDS,
  type ExternalResource,
} from '../operators/external-resources.ts';
import { isOfType, meets, valuesAt } from '../operators/field-paths.ts';

/** An ARN, an Azure resource id, a Google Cloud link, or an EC2 id such as `vol-0123abcd`. */
const GLOBAL_ID =
  /^(arn:|\/subscriptions\/|projects\/|(https:)?\/\/[\w.]*googleapis\.com\/)|^[a-z]+-(0[0-9a-f]{16}|[0-9a-f]{8})$/i;

export function externalResourceOf(object: KubeObject): ExternalResource | undefined {
  if (!isCustom(object) && object.type !== 'PersistentVolume') return undefined;
  const entry = EXTERNAL_RESOURCES.find(
    ({ types, when = {} }) => isOfType(object, types) && meets(object, when),
  );
  return entry ?? (hasControllerFinalizer(object) ? CONVENTIONAL : undefined);
}

/** Whether its controller is told to leave the external resource when the object is deleted. */
export function orphansExternalResource(object: KubeObject, inventory: Inventory): boolean {
  const namespace = inventory.namespaceOf(object);
  return !!externalResourceOf(object)?.keptWhen?.some((when) => meets(object, when, namespace));
}

export function externalIdsOf(object: KubeObject): string[] {
  const paths = externalResourceOf(object)?.id ?? [];
  return [...new Set(paths.flatMap((path) => valuesAt(object, path)).map(canonicalId))];
}

/** Those that mean one thing whichever kind of object holds them. */
export function globalIdsOf(object: KubeObject): string[] {
  if (!externalResourceOf(object)) return [];
  const recorded = GLOBAL_ID_FIELDS.flatMap((path) => valuesAt(object, path)).map(canonicalId);
  return [...new Set([...recorded, ...externalIdsOf(object)])].filter(isGlobalId);
}

export function isGlobalId(text: string): boolean {
  return GLOBAL_ID.test(text);
}

/** An in-tree EBS volume is written with its zone, and Azure's ids have no case. */
export function canonicalId(id: string): string {
  return /^\/subscriptions\//i.test(id) ? id.toLowerCase() : id.replace(/^aws:\/\/[^/]*\//, '');
}
