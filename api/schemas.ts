// The API's own shapes. The rest are the model's.
import { z } from 'zod';
import { Approval, ApprovalState } from '../model/approval.ts';
import { Grant, Role } from '../model/config/auth.ts';
import { TimeOrAge } from '../model/period.ts';
import { RestoreReport } from '../model/receipt.ts';
import { END_STATES, OPEN_STATES } from '../model/run-state.ts';
import { Restore, Teardown } from '../model/run.ts';

export const IdParams = z.object({ id: z.string() });

export const NoBody = z.strictObject({}).nullish();

const State = z.enum([...OPEN_STATES, ...END_STATES]);

export const ListQuery = z.strictObject({
  name: z.string().optional(),
  search: z
    .string()
    .max(200)
    .optional()
    .describe(
      'Words that must each be part of the name, a namespace or the requester, or be the id',
    ),
  cluster: z.string().optional(),
  state: State.optional(),
  since: TimeOrAge.optional().describe('Requested since then: a duration, a date or a time'),
  limit: z.coerce.number().int().min(1).max(200).default(50),
  after: z.string().optional().describe("The previous page's `next`"),
});
export type ListQuery = z.infer<typeof ListQuery>;

export const CountsQuery = ListQuery.pick({ search: true, cluster: true, since: true });
export type CountsQuery = z.infer<typeof CountsQuery>;

export const Counts = z.object({ states: z.partialRecord(State, z.number().int()) });
export type Counts = z.infer<typeof Counts>;

export interface Page<T> {
  items: T[];
  next: string | null;
}

export function pageOf<T extends z.ZodType>(item: T) {
  const next = z.string().nullable().describe('Pass as `after`. Null on the last page');
  return z.object({ items: z.array(item), next });
}

export const DecisionBody = z.strictObject({
  decision: z.enum(['approve', 'deny']),
  reason: z.string().trim().min(1).max(2000),
});
export type DecisionBody = z.infer<typeof DecisionBody>;

const Named = z.strictObject({ teardownId: z.string().max(100), id: z.string().max(100) });

export const DecisionsBody = DecisionBody.extend({ approvals: z.array(Named).min(1).max(500) });
export type DecisionsBody = z.infer<typeof DecisionsBody>;

export const Decisions = z.object({
  items: z.array(
    Named.extend({
      status: z.number().int().describe('The HTTP status that deciding it alone would have had'),
      state: ApprovalState.optional(),
      detail: z.string().optional().describe('Why it was not decided, or not confirmed'),
      outcome: z.literal('unknown').optional().describe('Set if it may have been decided'),
    }),
  ),
});
export type Decisions = z.infer<typeof Decisions>;

export const PendingApprovals = z.object({
  items: z.array(
    Approval.extend({
      teardownId: z.string().describe("The teardown's id, or the hold's"),
      name: z.string(),
      cluster: z.string(),
      requestedBy: z.string(),
      cannotApprove: z.string().optional().describe('Why the caller may not approve it'),
      cannotDeny: z.string().optional().describe('Why the caller may not deny it'),
    }),
  ),
  unanswered: z.array(z.string()).describe('Open runs for which no worker answered'),
});
export type PendingApprovals = z.infer<typeof PendingApprovals>;

export const RestoreWithReport = Restore.extend({ report: RestoreReport.optional() });
export type RestoreWithReport = z.infer<typeof RestoreWithReport>;

export const Restorable = z.object({
  expiresAt: z.string().optional().describe('When its snapshot expires, if it can be restored'),
  cannotRestore: z.string().optional().describe('Why the caller cannot restore it now'),
});
export type Restorable = z.infer<typeof Restorable>;

export const Caller = z.object({
  name: z.string(),
  roles: z.array(Role),
  grants: z.array(Grant).describe('Where each role applies'),
  allowSelfApproval: z.boolean(),
});
export type Caller = z.infer<typeof Caller>;

export interface SignInMethods {
  required: boolean;
  issuers: { name: string; url: string }[];
}

export const Clusters = z.object({ items: z.array(z.object({ name: z.string() })) });
export type Clusters = z.infer<typeof Clusters>;

export const ProblemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.number().int(),
  detail: z.string(),
  errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
  runningId: z.string().optional().describe('On a 409, the run that is in the way'),
  retryAfter: z.number().optional().describe('On a 429, the seconds to wait'),
  outcome: z.literal('unknown').optional().describe('Set if the request may have taken effect'),
  id: z.string().optional().describe('With `outcome`, the run or sweep to ask about'),
});

export const Cancellation = z.object({
  message: z.string(),
  teardown: Teardown.optional().describe('Absent when no teardown was running'),
});
export type Cancellation = z.infer<typeof Cancellation>;
