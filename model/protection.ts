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

/** The protection that an object's labels or annotations carry. With both, it is `protect`. */
export function protectionOn({
  labels,
  annotations,
}: Record<'labels' | 'annotations', Record<string, string>>): Protection | undefined {
  return (['protect', 'retain'] as const).find((each) => hasProtection(each, labels, annotations));
}
