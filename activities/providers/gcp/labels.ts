// A label holds only lower-case letters, digits, `-` and `_`, so names and times are spelled to fit.
import type { Tags } from '../../../model/cloud/decision.ts';

export const labelKey = (key: string) => key.toLowerCase().replace(/[/.]/g, '-');

const EXPIRES = /^(unwind|janitor)-expires$/;

/** `unwind/expires=2026-01-31T18:00:00Z` becomes `unwind-expires=2026-01-31t18-00-00z`. */
export function toLabels(tags: Tags): Tags {
  return Object.fromEntries(
    Object.entries(tags).map(([key, value]) => [
      labelKey(key),
      value.toLowerCase().replaceAll(':', '-'),
    ]),
  );
}

export function fromLabels(labels: Tags = {}): Tags {
  return Object.fromEntries(
    Object.entries(labels).map(([key, value]) => [
      key,
      EXPIRES.test(key) ? value.replace(/^(.{10})t(\d\d)-(\d\d)-(\d\d)z$/, '$1T$2:$3:$4Z') : value,
    ]),
  );
}
