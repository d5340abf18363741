import { z } from 'zod';
import { Approval } from './approval.ts';
import { NotFound, Refusal } from './plan.ts';
import { Explained, Resource } from './resource.ts';
import { END_STATES } from './run-state.ts';
import { Spec } from './spec.ts';

export const HookResult = Resource.extend({
  when: z.string(),
  state: z.enum(['succeeded', 'failed', 'skipped', 'interrupted', 'not-run']),
  attempts: z.number().int(),
  startedAt: z.string().optional(),
  endedAt: z.string().optional(),
  message: z.string().optional().describe('Why it failed, or could not be run'),
  output: z.string().optional().describe("The end of a failure's output, with secrets masked"),
  approvalId: z.string().optional().describe('The approval by which it was skipped'),
});
export type HookResult = z.infer<typeof HookResult>;

export const Receipt = z.object({
  id: z.string(),
  name: z.string(),
  state: z.enum(END_STATES),
  message: z.string(),
  notFound: NotFound.optional(),
  spec: Spec,
  requestedBy: z.string(),
  requestedAt: z.string(),
  cancelledBy: z.string().optional(),
  endedAt: z.string(),
  cluster: z.object({
    name: z.string(),
    uid: z.string().optional().describe("kube-system's UID"),
    server: z.string().optional().describe("The API server's URL"),
    cloudId: z.string().optional().describe("A managed cluster's ARN or Azure resource id"),
    gone: z
      .enum(['confirmed', 'assumed'])
      .optional()
      .describe('Confirmed by the provider, or assumed on the word of an approver'),
  }),
  deleted: z
    .array(Resource.extend({ by: z.enum(['unwind', 'controller']) }))
    .describe('Seen during the teardown, and proven absent by a later listing'),
  kept: z.array(Explained).describe('Seen alive at the end'),
  notKept: z
    .array(Explained)
    .optional()
    .describe('Was to be kept, but has gone or is in a namespace that is being deleted'),
  forced: z.array(
    Resource.extend({
      finalizer: z.string().optional(),
      approvalId: z.string(),
      approvedBy: z.string(),
    }),
  ),
  changed: z
    .array(Resource.extend({ change: z.string(), approvalId: z.string().optional() }))
    .describe('Edits other than deletions, such as a stopped GitOps sync'),
  hooks: z.array(HookResult).optional().describe('Absent if the teardown had none'),
  leftBehind: z.array(Explained),
  leaks: z
    .array(z.string())
    .describe('What approved forcing or a skipped hook may have left outside the cluster'),
  taggedGone: z
    .array(Explained)
    .optional()
    .describe("Carried the environment's tag, and went by other means, such as a hook"),
  notChecked: z.array(z.string()),
  refusals: z.array(Refusal),
  approvals: z.array(Approval),
});
export type Receipt = z.infer<typeof Receipt>;

export const RestoreReport = z.object({
  restored: z.array(Resource),
  skipped: z.array(Explained).describe('Already there, or made again by its owner'),
  failed: z.array(Explained),
  cannotRestore: z.array(Explained).describe('Volume data, load balancers, Secrets not stored'),
  warnings: z
    .array(z.string())
    .optional()
    .describe(
      'A namespace that was deployed again or has expired, or a release that Helm has lost',
    ),
});
export type RestoreReport = z.infer<typeof RestoreReport>;
