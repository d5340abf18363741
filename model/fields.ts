// Field schemas that the config and the specs share.
import { z } from 'zod';
import { parseDuration } from './duration.ts';

const TEN_YEARS = 10 * 365 * 86_400_000;
const DURATION_HINT = 'must be a duration above zero with a unit, such as 30s, 5m or 1h30m';

export const Duration = z.string({ error: DURATION_HINT }).refine((text) => {
  const ms = parseDuration(text) ?? 0;
  return ms > 0 && ms <= TEN_YEARS;
}, DURATION_HINT);

export const NamespaceName = z
  .string()
  .regex(
    /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
    'must be a namespace name: up to 63 lower-case letters, digits and inner hyphens',
  );

export const TagKey = z
  .string()
  .min(1)
  .max(128)
  .regex(/^\S(.*\S)?$/, 'must not start or end with a space')
  .refine(
    (key) => !key.includes('='),
    "is only the tag's key, as its value is the environment's name",
  );

/** A name that is safe in a workflow id, a URL path and an archive key. */
export const PlainName = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,99}$/,
    'must be up to 100 letters, digits, dots, hyphens and underscores, starting with a letter or digit',
  );

export const BaseUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
  .refine((url) => !/[?#@]/.test(url), 'must have no query, fragment or user name')
  .overwrite((url) => url.replace(/\/+$/, ''));

export const HeaderToken = z
  .string()
  .trim()
  .regex(/^[!-~]+$/, 'must be printable ASCII with no spaces');

export const Damaged = z
  .array(z.string())
  .optional()
  .describe('A sentence on each of its archive documents that was found to be damaged or missing');
