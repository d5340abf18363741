import type { z } from 'zod';
import { BadInput } from '../errors.ts';
import { listOf, shorten } from '../text.ts';

export interface FieldProblem {
  field: string;
  message: string;
}

const MOST_PROBLEMS = 20;

/** Names each field and what is wrong with it. It never quotes a value, which may be a secret. */
export class InvalidFields extends BadInput {
  readonly problems: FieldProblem[];

  constructor(problems: FieldProblem[], source?: string) {
    const shown = problems.slice(0, MOST_PROBLEMS);
    const lines = shown.map(({ field, message }) => [source, field, message].filter(Boolean));
    super(lines.map((parts) => parts.join(': ')).join('\n'));
    this.problems = shown;
  }
}

/** The value as the schema reads it. Throws InvalidFields. */
export function check<T>(schema: z.ZodType<T>, value: unknown, source?: string): T {
  const result = schema.safeParse(value, { error: plainMessage });
  if (result.success) return result.data;
  throw new InvalidFields(result.error.issues.flatMap(problemsOf), source);
}

/** `auth.tokens[0].name`. */
export function fieldName(path: readonly PropertyKey[]): string {
  const part = (key: PropertyKey) =>
    typeof key === 'number' ? `[${key}]` : `.${shorten(String(key), 100)}`;
  return path.map(part).join('').replace(/^\./, '');
}

function problemsOf(issue: z.core.$ZodIssue): FieldProblem[] {
  const field = fieldName(issue.path);
  if (issue.code === 'unrecognized_keys') {
    const message = 'is not a known field';
    return issue.keys.map((key) => ({ field: fieldName([...issue.path, key]), message }));
  }
  if (issue.code === 'invalid_key') return issue.issues.map(({ message }) => ({ field, message }));
  return [{ field, message: issue.message }];
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of fields',
  record: 'a map of names',
};

function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is required';
  if (issue.code === 'invalid_type') {
    const wanted = `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    return issue.input === null ? `has no value; it ${wanted}` : wanted;
  }
  if (issue.code === 'invalid_value') {
    return `must be one of ${listOf(issue.values.map(String), 10)}`;
  }
  if (issue.code === 'invalid_union' && Array.isArray(issue.options)) {
    return `must be one of ${listOf(issue.options.map(String), 10)}`;
  }
  if (issue.code === 'too_small' && issue.minimum === 1 && issue.origin !== 'number') {
    return 'must not be empty';
  }
  return undefined;
}
