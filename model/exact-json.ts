// JSON whose numbers survive being read and written again. Kubernetes stores 64-bit integers.

declare global {
  interface JSON {
    rawJSON(text: string): object;
    isRawJSON(value: unknown): boolean;
  }
}

/** A reviver makes parsing several times slower, and nearly no text has a number that needs one. */
const MAY_BE_INEXACT = /[:,[]\s*(?:-?\d{16,}|-?\d+[.eE][-+\deE]+|-0)\s*[,\]}]/;

/** A number that JavaScript would round or respell is kept as text, which `JSON.stringify` writes back. */
export function parseExactJson(text: string): unknown {
  if (!MAY_BE_INEXACT.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, { source }: { source?: string } = {}) =>
    typeof value === 'number' && source && source !== String(value) ? JSON.rawJSON(source) : value,
  );
}

/** `structuredClone` would turn a number that is kept as text into a plain object. */
export function cloneExactJson<T>(value: T): T {
  return parseExactJson(JSON.stringify(value)) as T;
}
