// A run is one durable piece of work that a user asked for: a teardown, a hold or a restore.
import { z } from 'zod';
import { Approval, type ApprovalStatus } from './approval.ts';
import { Damaged } from './fields.ts';
import { PHASES, Refusal } from './plan.ts';
import type { Resource } from './resource.ts';
import { END_STATES, OPEN_STATES, type RunState } from './run-state.ts';
import { HoldSpec, Spec } from './spec.ts';

interface Requested {
  id: string;
  requestedBy: string;
  requestedAt: string;
}
export type TeardownRequest = Requested & {
  kind: 'teardown';
  spec: Spec;
  /** From a sweep: it goes ahead only if this very namespace or cluster is still expired. */
  expired?: { sweepId: string; identity: string; pullRequest?: string };
  /** From `watch`, which may have recorded what the namespace with this UID had in the cloud. */
  watched?: {
    uid: string;
    /** The objects for whose marks its earlier adoptions were refused. */
    marked?: Resource[];
  };
};
export type HoldRequest = Requested & { kind: 'hold'; spec: HoldSpec };
export type RestoreRequest = Requested & { kind: 'restore'; teardownId: string; spec: Spec };
export type RunRequest = TeardownRequest | HoldRequest | RestoreRequest;

export const RunEvent = z.object({
  seq: z.number().int().describe('From 1, without gaps'),
  at: z.string(),
  type: z.enum(['state', 'plan', 'step', 'waiting', 'approval', 'problem']),
  message: z.string(),
});
export type RunEvent = z.infer<typeof RunEvent>;

export const PhaseProgress = z.object({
  phase: z.enum(PHASES),
  title: z.string(),
  total: z.number().int(),
  done: z.number().int(),
});
export type PhaseProgress = z.infer<typeof PhaseProgress>;

/** The live state that a run's workflow holds. It stays small whatever the object count. */
export interface RunStatus {
  id: string;
  state: RunState;
  /** What it is doing or waiting for, or how it ended. */
  message: string;
  progress: PhaseProgress[];
  approvals: ApprovalStatus[];
  /** The first few; the plan has them all. */
  refusals: Refusal[];
  endedAt?: string;
  /** The execution in which it ended. Absent while it is open, and in what older releases stored. */
  temporalRunId?: string;
}

/** A run as the API shows it. */
const Run = z.object({
  id: z.string(),
  name: z.string(),
  cluster: z.string(),
  state: z.enum([...OPEN_STATES, ...END_STATES]),
  message: z.string().describe('What it is doing or waiting for, or how it ended'),
  requestedBy: z.string(),
  requestedAt: z.string(),
  endedAt: z.string().optional(),
  progress: z.array(PhaseProgress),
  approvals: z.array(Approval),
  refusals: z.array(Refusal),
  temporalUrl: z.string().optional(),
  damaged: Damaged,
});

/** The lengths of a receipt's lists, which tell a clean teardown from one that needs a look. */
export const Totals = z.object({
  removed: z.number().int(),
  kept: z.number().int(),
  forced: z.number().int().describe('Objects, however many finalizers each lost'),
  mayHaveLeaked: z.number().int(),
  leftBehind: z.number().int(),
  notKept: z.number().int(),
});
export type Totals = z.infer<typeof Totals>;

export const Teardown = Run.extend({
  spec: Spec,
  totals: Totals.optional().describe('From its receipt, once it has one'),
});
export type Teardown = z.infer<typeof Teardown>;

export const Hold = Run.extend({ spec: HoldSpec });
export type Hold = z.infer<typeof Hold>;

export const Restore = Run.extend({ teardownId: z.string() });
export type Restore = z.infer<typeof Restore>;
