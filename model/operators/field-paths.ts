// How the operator tables point at an object's fields.
import type { KubeObject } from '../kubernetes/object.ts';
import { matchesPattern } from '../text.ts';

/**
 * One of `name`, `namespace`, `uid`, `kind`, `finalizers`, `label:KEY`, `annotation:KEY`,
 * `namespace-annotation:KEY`, `=LITERAL`, `NAMESPACE/NAME`, or a dotted path into the body, which
 * passes through lists. `metadata:REGEXP` takes every label and annotation whose key matches.
 * `{kind}` and `{group}` are the object's own. With `a | b`, the first that has a value counts.
 */
export type FieldPath = string;

/** Every field must match. A list is matched as one comma-separated text, and a missing field as ''. */
export type Condition = Record<FieldPath, string | RegExp>;

export function valuesAt(object: KubeObject, path: FieldPath, namespace?: KubeObject): string[] {
  for (const choice of path.split(' | ')) {
    const values = read(object, filledIn(choice, object), namespace)
      .filter((value) => ['string', 'number', 'boolean'].includes(typeof value) && value !== '')
      .map(String);
    if (values.length > 0) return values;
  }
  return [];
}

export function meets(object: KubeObject, condition: Condition, namespace?: KubeObject): boolean {
  return Object.entries(condition).every(([path, wanted]) => {
    const text = valuesAt(object, path, namespace).join(',');
    return typeof wanted === 'string' ? text === wanted : wanted.test(text);
  });
}

/** Types are written as `Kind.group`, where `*` stands for any text. */
export function isOfType({ type }: { type: string }, patterns: string[]): boolean {
  return patterns.some((pattern) => pattern === '*' || matchesPattern(type, pattern));
}

function filledIn(path: string, { kind, group }: KubeObject): string {
  if (!path.includes('{')) return path;
  const lowerKind = kind.replace(/^[A-Z]+(?=[A-Z][a-z])|^[A-Z]/, (start) => start.toLowerCase());
  return path.replace('{kind}', lowerKind).replace('{group}', group);
}

const keyPatterns = new Map<string, RegExp>();

function read(object: KubeObject, path: string, namespace?: KubeObject): unknown[] {
  if (path.startsWith('=')) return [path.slice(1)];
  if (path === 'NAMESPACE/NAME') return [`${object.namespace}/${object.name}`];
  if (path === 'name' || path === 'namespace' || path === 'uid' || path === 'kind')
    return [object[path]];
  if (path === 'finalizers') return object.finalizers;

  const colon = path.indexOf(':');
  const key = path.slice(colon + 1);
  switch (path.slice(0, colon + 1)) {
    case 'label:':
      return [object.labels[key]];
    case 'annotation:':
      return [object.annotations[key]];
    case 'namespace-annotation:':
      return [namespace?.annotations[key]];
    case 'metadata:': {
      const pattern = keyPatterns.get(key) ?? new RegExp(key, 'i');
      keyPatterns.set(key, pattern);
      return [...Object.entries(object.labels), ...Object.entries(object.annotations)]
        .filter(([name]) => pattern.test(name))
        .map(([, value]) => value);
    }
    default:
      return path
        .split('.')
        .reduce<unknown[]>(
          (values, name) => values.flatMap((value) => (value as Record<string, unknown>)?.[name]),
          [object.body],
        );
  }
}
