import { z } from 'zod';
import { ApprovalKind } from './approval.ts';
import { PHASES } from './phases.ts';
import { Explained, Resource } from './resource.ts';
import { Spec } from './spec.ts';

export { PHASE_TITLES, PHASES, type Phase } from './phases.ts';

export const Step = z.object({
  id: z.string(),
  stage: z.number().int().describe('From 1. Steps of one stage can run together'),
  phase: z.enum(PHASES),
  action: z.enum(['delete', 'stop', 'edit', 'run']).describe('`run` is for a hook'),
  when: z.string().optional().describe("A hook's `when`, or the event of a Helm hook"),
  target: Resource,
  release: z.string().optional().describe("`namespace/name` of the target's Helm release"),
  reason: z.string(),
  after: z
    .array(z.object({ step: z.string(), reason: z.string() }))
    .describe('Steps that must be done first, beyond those of earlier phases'),
  createdAt: z.string().optional().describe("The target's, where its system records one"),
  approval: ApprovalKind.optional().describe('The approval that this step is expected to need'),
  approvalReason: z
    .string()
    .optional()
    .describe('Why, for delete-shared, delete-new and skip-hook'),
  alsoDeletes: z
    .array(Explained)
    .optional()
    .describe("What is deleted with it outside the environment's namespaces"),
  contents: z
    .record(z.string(), z.number())
    .optional()
    .describe('What goes with it and needs no step of its own, counted by kind'),
});
export type Step = z.infer<typeof Step>;

export const Refusal = z.object({ reason: z.string(), target: Resource.optional() });
export type Refusal = z.infer<typeof Refusal>;

export const PlannedRelease = z.object({
  name: z.string(),
  namespace: z.string(),
  revision: z.number().optional().describe('The newest. Absent when no record of it is left'),
  chart: z.string().optional(),
  status: z.string().optional(),
  objects: z.array(Resource).describe('What it installed that goes, with or without a step'),
  kept: z.array(Resource).describe("What it installed that stays. The plan's `kept` says why"),
});
export type PlannedRelease = z.infer<typeof PlannedRelease>;

export const NotFound = z
  .object({
    message: z.string(),
    similar: z.array(z.string()).optional().describe('Near names that the caller may view'),
  })
  .describe('Present if nothing of the environment was found');
export type NotFound = z.infer<typeof NotFound>;

export const Plan = z.object({
  id: z.string(),
  createdAt: z.string(),
  spec: Spec,
  notFound: NotFound.optional(),
  missingNamespaces: z
    .array(z.string())
    .optional()
    .describe('Named by the spec and absent, although something else of it was found'),
  steps: z.array(Step),
  releases: z.array(PlannedRelease).optional().describe("The environment's Helm releases"),
  kept: z.array(Explained),
  tagged: z
    .array(Explained)
    .optional()
    .describe("Carries the environment's tag and has no step, yet must be gone at the end"),
  refusals: z.array(Refusal),
  notChecked: z.array(z.string()).describe('What could not be checked, and why'),
});
export type Plan = z.infer<typeof Plan>;

export const StepState = z.enum(['pending', 'running', 'awaiting-approval', 'blocked', 'done']);
export type StepState = z.infer<typeof StepState>;

/** A teardown's steps as its latest listing found them. */
export const StepProgress = z.array(Step.extend({ state: StepState, note: z.string().optional() }));
export type StepProgress = z.infer<typeof StepProgress>;
