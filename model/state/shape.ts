// Checks of a state's structure. Each names the place that is wrong, and never what is there.
import { BadInput } from '../errors.ts';
import { isObject, type JsonObject } from './json.ts';

export function objectAt(value: unknown, place: string): JsonObject {
  if (!isObject(value)) throw new BadInput(`${place} is missing or is not an object`);
  return value;
}

export function textAt(value: unknown, place: string): string {
  if (typeof value !== 'string' || !value) throw new BadInput(`${place} is missing or is not text`);
  return value;
}

export function optionalTextAt(value: unknown, place: string): string | undefined {
  return value === undefined || value === null || value === '' ? undefined : textAt(value, place);
}

/** Both tools write an empty list as null, or leave it out. */
export function listAt(value: unknown, place: string): unknown[] {
  if (value === undefined || value === null) return [];
  if (!Array.isArray(value)) throw new BadInput(`${place} is not a list`);
  return value;
}

export function textsAt(value: unknown, place: string): string[] {
  const list = listAt(value, place);
  if (list.every((item) => typeof item === 'string')) return list;
  throw new BadInput(`${place} is not a list of addresses`);
}

export function flagAt(value: unknown, place: string): boolean {
  if (typeof (value ?? false) !== 'boolean') throw new BadInput(`${place} is not true or false`);
  return value === true;
}

export function requireVersion(value: unknown, format: string, known: number[]): void {
  if (typeof value === 'number' && known.includes(value)) return;
  const found =
    typeof value === 'number' ? `version ${value}` : 'whose "version" is not a plain integer';
  throw new BadInput(
    `${format} ${found} is not supported: Unwind reads version ${known.join(' or ')}`,
  );
}
