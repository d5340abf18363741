// A sweep finds expired environments and starts a teardown for each.
import { z } from 'zod';
import { Damaged, Duration } from '../fields.ts';
import { END_STATES, OPEN_STATES } from '../run-state.ts';

export const EnvironmentKind = z.enum(['namespace', 'cluster']);
export type EnvironmentKind = z.infer<typeof EnvironmentKind>;

export const EnvironmentName = z.object({
  name: z.string(),
  cluster: z.string(),
  kind: EnvironmentKind,
});
export type EnvironmentName = z.infer<typeof EnvironmentName>;

const Expiring = EnvironmentName.extend({
  expiresAt: z.string(),
  reason: z
    .string()
    .describe('The annotation, label, tag, rule or pull request that set the expiry'),
  explanation: z.string().optional().describe('The reason, in plain words'),
  pullRequest: z.string().optional().describe('The URL of the pull request that set the expiry'),
});

export const Expired = Expiring.extend({
  teardownId: z.string().optional().describe('Absent until a teardown has started'),
  state: z
    .enum([...OPEN_STATES, ...END_STATES])
    .optional()
    .describe("The teardown's state when the sweep last checked"),
});
export type Expired = z.infer<typeof Expired>;

export const Skipped = EnvironmentName.extend({
  kind: z
    .enum([...EnvironmentKind.options, 'listing'])
    .describe('`listing`: a cluster or account that could not be listed'),
  reason: z.string(),
  teardownId: z.string().optional().describe('The teardown that refused, if one was started'),
  unreadPullRequest: z
    .string()
    .optional()
    .describe('The URL of its pull request, if that could not be read'),
});
export type Skipped = z.infer<typeof Skipped>;

/** A sweep as the API shows it. */
export const Sweep = z.object({
  id: z.string(),
  state: z.enum(['running', 'completed', 'refused', 'failed']),
  message: z.string(),
  trigger: z.enum(['schedule', 'request']),
  dryRun: z.boolean(),
  sweepId: z.string().optional().describe('The sweep whose reviewed list this one runs'),
  requestedBy: z.string(),
  requestedAt: z.string(),
  endedAt: z.string().optional(),
  expired: z.array(Expired),
  skipped: z.array(Skipped),
  upcoming: z.array(Expiring).optional().describe('In a dry run: what expires next, soonest first'),
  damaged: Damaged,
});
export type Sweep = z.infer<typeof Sweep>;

export type SweepRequest = Pick<
  Sweep,
  'id' | 'trigger' | 'dryRun' | 'sweepId' | 'requestedBy' | 'requestedAt'
>;

export const SweepBody = z
  .strictObject({
    dryRun: z.boolean().default(false),
    sweepId: z
      .string()
      .optional()
      .describe('Run exactly the list of this refused sweep or dry run, whatever maxPerRun says'),
  })
  .refine(({ dryRun, sweepId }) => !(dryRun && sweepId !== undefined), {
    path: ['sweepId'],
    error: 'cannot be combined with dryRun',
  });

export const ExtendBody = z.strictObject({
  by: Duration,
  kind: EnvironmentKind.optional().describe(
    "Default: `cluster` if the name is a deletable managed cluster's own, otherwise `namespace`",
  ),
});

export const Extension = EnvironmentName.extend({ previous: z.string(), expiresAt: z.string() });
export type Extension = z.infer<typeof Extension>;
