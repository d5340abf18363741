export type Protection = 'protect' | 'retain';

const OFF = new Set(['false', 'no', 'off', '0']);

/**
 * Whether labels, annotations or tags carry `unwind/protect` or `unwind/retain` (with `-` on
 * Azure). Only a clear "no" switches it off: a mistyped "True " must not cost anyone their data.
 */
export function hasProtection(
  protection: Protection,
  ...sets: (Record<string, string> | undefined)[]
): boolean {
  return sets.some((set) =>
    Object.entries(set ?? {}).some(
      ([key, value]) =>
        [`unwind/${protection}`, `unwind-${protection}`].includes(key.toLowerCase()) &&
        !OFF.has(value.trim().toLowerCase()),
    ),
  );
}
