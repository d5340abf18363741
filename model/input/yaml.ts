import type { z } from 'zod';
import { BadInput, messageOf } from '../errors.ts';
import { check, fieldName, InvalidFields, type FieldProblem } from './check.ts';
import { decodeText } from './decode.ts';
import { expandVariables, type Variables } from './variables.ts';
import { FILE_LIMITS, MOST_FILE_BYTES, TOO_LARGE } from './yaml-limits.ts';
import { parseTree, Written } from './yaml-tree.ts';

export interface YamlSource {
  /** The file's name, for messages. */
  name: string;
  bytes: Uint8Array;
  variables: Variables;
  /** Top-level fields that replace the file's, such as those given as flags. */
  overrides?: Record<string, unknown>;
  /** Hears what each `${NAME}` stood for. */
  onVariable?: (path: PropertyKey[], value: string) => void;
  /** Fields of a Kubernetes manifest, where quotes alone tell text from numbers, as for kubectl. */
  isManifest?: (path: PropertyKey[]) => boolean;
}

/**
 * Reads YAML or JSON. A scalar stays the text that was written unless the schema wants a number
 * or a boolean there, so an unquoted `012345678901` or `1.10` is never changed.
 */
export function readYaml<T>(schema: z.ZodType<T>, source: YamlSource): T {
  const tree = treeOf(source);
  const asText = toValues(tree, { ...source, onVariable: undefined }, new Set());
  const issues = schema.safeParse(asText).error?.issues ?? [];
  return check(schema, toValues(tree, source, new Set(notText(issues, []))), source.name);
}

function treeOf({ name, bytes, overrides }: YamlSource): unknown {
  try {
    if (bytes.length > MOST_FILE_BYTES) throw new BadInput(TOO_LARGE);
    const tree = parseTree(decodeText(bytes));
    if (tree === undefined) throw new BadInput('is empty');
    return tree instanceof Written || Array.isArray(tree) ? tree : { ...tree, ...overrides };
  } catch (error) {
    throw error instanceof BadInput ? new BadInput(`${name}: ${error.message}`) : error;
  }
}

/** The fields at which the schema wanted a number or a boolean. */
function notText(issues: readonly z.core.$ZodIssue[], base: PropertyKey[]): string[] {
  return issues.flatMap((issue) => {
    const path = [...base, ...issue.path];
    if (issue.code === 'invalid_union') return notText(issue.errors.flat(), path);
    const wanted = issue.code === 'invalid_type' ? issue.expected : '';
    return ['number', 'int', 'boolean'].includes(wanted) ? [JSON.stringify(path)] : [];
  });
}

function toValues(tree: unknown, source: YamlSource, typed: Set<string>): unknown {
  const { name, variables, onVariable, isManifest } = source;
  const problems: FieldProblem[] = [];
  const scalar = ({ text, quoted }: Written, path: PropertyKey[]) => {
    if (!quoted && /^(|~|null|Null|NULL)$/.test(text)) return null;
    try {
      const expanded = expandVariables(text, variables, (value) => onVariable?.(path, value));
      if (!quoted && expanded === text && isManifest?.(path))
        return /^0[0-7]+$/.test(text) ? Number.parseInt(text, 8) : toPrimitive(text);
      return typed.has(JSON.stringify(path)) ? toPrimitive(expanded) : expanded;
    } catch (error) {
      return problems.push({ field: fieldName(path), message: messageOf(error) });
    }
  };
  const convert = (node: unknown, path: PropertyKey[]): unknown => {
    // The text has been measured, but aliases add levels.
    if (path.length > FILE_LIMITS.levels) throw new BadInput(`${name}: is nested too deeply`);
    if (node instanceof Written) return scalar(node, path);
    if (Array.isArray(node)) return node.map((item, index) => convert(item, [...path, index]));
    if (typeof node !== 'object' || node === null) return node;
    const entries = Object.entries(node).map(([key, item]) => [key, convert(item, [...path, key])]);
    return Object.fromEntries(entries);
  };
  const values = convert(tree, []);
  if (problems.length > 0) throw new InvalidFields(problems, name);
  return values;
}

function toPrimitive(text: string): unknown {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  return /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(text) ? Number(text) : text;
}
