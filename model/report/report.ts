import { z } from 'zod';
import { TimeOrAge } from '../period.ts';
import { END_STATES, OPEN_STATES } from '../run-state.ts';

export const ReportQuery = z.strictObject({
  since: TimeOrAge.default('30d').describe('A duration back from now, a date in UTC, or a time'),
  until: TimeOrAge.optional().describe('Likewise. A date includes that day. By default, now'),
  cluster: z.string().min(1).optional(),
});
export type ReportQuery = z.infer<typeof ReportQuery>;

export const CSV_TABLES = ['totals', 'teardowns'] as const;
export type CsvTable = (typeof CSV_TABLES)[number];

const count = z.number().int();
const Counts = z.record(z.string(), count);
const ByState = z.partialRecord(z.enum([...OPEN_STATES, ...END_STATES]), count);

const Times = z.object({
  teardowns: count.describe('How many teardowns these times are of'),
  medianSeconds: z.number().nullable(),
  p90Seconds: z.number().nullable(),
  longestSeconds: z.number().nullable(),
  totalSeconds: z.number(),
});
export type Times = z.infer<typeof Times>;

const Ranked = z.object({
  name: z.string(),
  teardowns: count.describe('The teardowns in which a person was asked to force it'),
  objects: count,
  forced: count,
  waitingSeconds: z.number(),
});
export type Ranked = z.infer<typeof Ranked>;

const Mention = z.object({
  id: z.string(),
  name: z.string(),
  cluster: z.string(),
  requestedAt: z.string(),
  pruned: z.boolean().describe('Retention has removed its records, so its id leads nowhere'),
  count,
  details: z.array(z.string()).describe('The first few'),
});
export type Mention = z.infer<typeof Mention>;

const Mentions = z.object({ teardowns: count, newest: z.array(Mention) });
export type Mentions = z.infer<typeof Mentions>;

const Week = z.object({
  start: z.string().describe('Its Monday, in UTC'),
  partial: z.boolean().describe('The period covers only part of it'),
  teardowns: ByState,
  removed: count,
  cleanedUp: count,
  forced: count,
  mayHaveLeaked: count,
  waitingSeconds: z.number(),
});
export type Week = z.infer<typeof Week>;

export const Report = z.object({
  since: z.string(),
  until: z.string().describe('The period ends just before this time'),
  cluster: z.string().optional(),
  scoped: z.boolean().describe('The caller may view only some teardowns, and only those count'),
  teardowns: ByState.describe('Those requested in the period, by their state now'),
  foundNothing: count.describe('Completed teardowns that had nothing to remove'),
  removed: Counts.describe('By kind'),
  cleanedUp: Counts.describe("The part of `removed` that Unwind deleted in a controller's place"),
  forced: count.describe('Finalizers removed, and objects deleted, by force'),
  mayHaveLeaked: count.describe("The entries in the receipts' `leaks`"),
  timeToGone: Times.describe('From request to end, of completed teardowns that removed something'),
  waitingForPeople: Times.describe('The time for which a teardown had an approval pending'),
  approvals: Counts.describe('By state'),
  finalizers: z.array(Ranked.extend({ controllers: z.array(z.string()) })),
  controllers: z.array(Ranked),
  forcedIn: Mentions,
  mayHaveLeakedIn: Mentions,
  weeks: z.array(Week),
  warnings: z.array(z.string()).describe('Why the figures may be too low. Empty if they are whole'),
});
export type Report = z.infer<typeof Report>;
