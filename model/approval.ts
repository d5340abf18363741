import { z } from 'zod';
import { APPROVAL_KINDS, type ApprovalKind as Kind } from './approval-kinds.ts';
import { Resource } from './resource.ts';

export const ApprovalKind = z.enum(Object.keys(APPROVAL_KINDS) as [Kind, ...Kind[]]);
export type ApprovalKind = Kind;

export const ApprovalState = z.enum(['pending', 'approved', 'denied', 'void']);

/** Who holds a finalizer, and why it has not let go. */
export const Diagnosis = z.object({
  controller: z.string().describe('"unknown" when no evidence names one'),
  status: z.enum([
    'missing',
    'unhealthy',
    'no-permission',
    'failing',
    'paused',
    'alive',
    'unknown',
  ]),
  summary: z.string(),
  evidence: z.array(z.string()),
  lastError: z
    .string()
    .optional()
    .describe("Quoted from the object's events or conditions, or from a dry run"),
  paused: z.string().optional().describe('What pauses the object, or may, and how to resume it'),
});
export type Diagnosis = z.infer<typeof Diagnosis>;

export const ApprovalTarget = Resource.extend({
  finalizer: z.string().optional(),
  change: z.string().optional().describe('The exact change, where it is not a deletion'),
  lastError: z.string().optional(),
  paused: z.string().optional().describe('What pauses it, or may, and how to resume it'),
  waiting: z
    .boolean()
    .optional()
    .describe('Not stuck yet: it is forced only if it sticks in its turn'),
});
export type ApprovalTarget = z.infer<typeof ApprovalTarget>;

export const Denial = z.object({
  runId: z.string(),
  by: z.string(),
  at: z.string(),
  reason: z.string(),
});
export type Denial = z.infer<typeof Denial>;

/** What a person is asked. It never changes: a different question is a new approval. */
export const Question = z.object({
  id: z.string(),
  kind: ApprovalKind,
  cause: z.string().describe('The same for every approval, in any teardown, with this root cause'),
  reason: z.string(),
  targets: z.array(ApprovalTarget),
  leaks: z.array(z.string()),
  diagnosis: Diagnosis.optional(),
  askedAt: z.string(),
  deniedBefore: Denial.optional().describe(
    'Set if the latest decision on this cause, in an earlier run of the environment, was to deny',
  ),
});
export type Question = z.infer<typeof Question>;

export const Decision = z.object({
  decision: z.enum(['approve', 'deny']),
  by: z.string(),
  at: z.string(),
  reason: z.string(),
});
export type Decision = z.infer<typeof Decision>;
export type SignedDecision = Decision & { signature: string };

export const Approval = Question.extend({
  state: ApprovalState,
  decidedBy: z.string().optional(),
  decidedAt: z.string().optional(),
  decisionReason: z.string().optional(),
  voidReason: z.string().optional(),
});
export type Approval = z.infer<typeof Approval>;

/** The workflow's record of an approval. The question, which can be large, is in the archive. */
export interface ApprovalStatus {
  id: string;
  kind: ApprovalKind;
  state: z.infer<typeof ApprovalState>;
  summary: string;
  decision?: SignedDecision;
  voidReason?: string;
}

export function toApproval(question: Question, status: ApprovalStatus): Approval {
  const { state, decision, voidReason } = status;
  return {
    ...question,
    state,
    decidedBy: decision?.by,
    decidedAt: decision?.at,
    decisionReason: decision?.reason,
    voidReason,
  };
}
