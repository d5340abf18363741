import { z } from 'zod';
import { messageOf } from '../errors.ts';
import { Duration, PlainName } from '../fields.ts';
import { parseSelector } from '../selector.ts';
import { cronProblem, isTimeZone } from '../sweep/cron.ts';

const Cron = z
  .string()
  .trim()
  .superRefine((text, context) => {
    const problem = cronProblem(text);
    if (problem) context.addIssue(problem);
  });

export const Selector = z.string().superRefine((text, context) => {
  try {
    // An unset variable in `env=$NAME` must not turn into a rule.
    if (parseSelector(text).some(({ values }) => values?.includes('')))
      context.addIssue('has a term with an empty value');
  } catch (error) {
    context.addIssue(messageOf(error));
  }
});

/** A default TTL for the namespaces that match, and have no expiry of their own. */
const TtlRule = z
  .strictObject({
    match: z
      .string()
      .regex(/^[a-z0-9*-]+$/, 'must be a namespace name or a pattern, such as pr-*')
      .optional(),
    selector: Selector.optional(),
    ttl: z.union([z.literal('forever'), Duration], {
      error: 'must be a duration above zero, such as 7d, or forever',
    }),
  })
  .refine(({ match, selector }) => match !== undefined || selector !== undefined, {
    path: ['selector'],
    error: 'is required, unless match is set',
  });
export type TtlRule = z.infer<typeof TtlRule>;

const JanitorSettings = z
  .strictObject({
    schedule: Cron.default('0 2 * * *'),
    timezone: z
      .string()
      .refine(isTimeZone, 'must be an IANA time zone, such as UTC or Europe/Berlin')
      .default('UTC'),
    clusters: z.array(PlainName).default([]),
    /** Accounts whose short-lived managed clusters are swept. */
    accounts: z.array(PlainName).default([]),
    maxPerRun: z.int().min(1).default(50),
    concurrency: z.int().min(1).max(100).default(5),
    finalizerTimeout: Duration.default('5m'),
    warnBefore: Duration.default('24h'),
    rules: z.array(TtlRule).default([]),
  })
  .refine(({ clusters, accounts }) => clusters.length + accounts.length > 0, {
    path: ['clusters'],
    error: 'must name a cluster, unless accounts names an account',
  });
export type JanitorSettings = z.infer<typeof JanitorSettings>;

/** The settings of the nightly cleanup. */
export const janitorSettings = { janitor: JanitorSettings.optional() };
