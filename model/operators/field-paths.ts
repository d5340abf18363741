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
export type FieldMatch = Record<FieldPath, string | RegExp>;

type FieldReader = (object: KubeObject, namespace?: KubeObject) => unknown[];

// Every object is asked about, so each path is parsed, and each type matched, only once.
const readers = new Map<FieldPath, FieldReader[]>();
const typeAnswers = new WeakMap<string[], Map<string, boolean>>();

export function valuesAt(object: KubeObject, path: FieldPath, namespace?: KubeObject): string[] {
  let choices = readers.get(path);
  if (!choices) readers.set(path, (choices = path.split(' | ').map(readerOf)));
  for (const read of choices) {
    const values = read(object, namespace).filter(isScalar);
    if (values.length > 0) return values.map(String);
  }
  return [];
}

export function meets(object: KubeObject, condition: FieldMatch, namespace?: KubeObject): boolean {
  return Object.entries(condition).every(([path, wanted]) => {
    const text = valuesAt(object, path, namespace).join(',');
    return typeof wanted === 'string' ? text === wanted : wanted.test(text);
  });
}

/** Types are written as `Kind.group`, where `*` stands for any text. */
export function isOfType({ type }: { type: string }, patterns: string[]): boolean {
  let answers = typeAnswers.get(patterns);
  if (!answers) typeAnswers.set(patterns, (answers = new Map()));
  let answer = answers.get(type);
  if (answer === undefined)
    answers.set(type, (answer = patterns.some((pattern) => matchesPattern(type, pattern))));
  return answer;
}

function isScalar(value: unknown): boolean {
  return typeof value === 'string' ? value !== '' : ['number', 'boolean'].includes(typeof value);
}

function readerOf(path: string): FieldReader {
  if (path.includes('{'))
    return (object, namespace) => readerOf(filledIn(path, object))(object, namespace);
  if (path.startsWith('=')) return () => [path.slice(1)];
  if (path === 'NAMESPACE/NAME') return ({ namespace, name }) => [`${namespace}/${name}`];
  if (path === 'name' || path === 'namespace' || path === 'uid' || path === 'kind')
    return (object) => [object[path]];
  if (path === 'finalizers') return ({ finalizers }) => finalizers;

  const [, prefix, key = ''] = /^([a-z-]+):(.*)$/.exec(path) ?? [];
  if (prefix === 'label') return ({ labels }) => [labels[key]];
  if (prefix === 'annotation') return ({ annotations }) => [annotations[key]];
  if (prefix === 'namespace-annotation') return (_, namespace) => [namespace?.annotations[key]];
  if (prefix === 'metadata') {
    const pattern = new RegExp(key, 'i');
    return ({ labels, annotations }) => {
      const values = [];
      for (const set of [labels, annotations])
        for (const name in set) if (pattern.test(name)) values.push(set[name]);
      return values;
    };
  }
  const names = path.split('.');
  return ({ body }) =>
    names.reduce<unknown[]>(
      (values, name) => values.flatMap((value) => (value as Record<string, unknown>)?.[name]),
      [body],
    );
}

function filledIn(path: string, { kind, group }: KubeObject): string {
  const lowerKind = kind.replace(/^[A-Z]+(?=[A-Z][a-z])|^[A-Z]/, (start) => start.toLowerCase());
  return path.replace('{kind}', lowerKind).replace('{group}', group);
}
