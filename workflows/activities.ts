// What the workflows and their activities say to each other. It is all in histories: only add to it.
import type { ApprovalStatus } from '../model/approval.ts';
import type { EnvironmentsRequest } from '../model/environments.ts';
import type { Ending } from '../model/execution/receipt.ts';
import type { Note } from '../model/execution/report.ts';
import type { NextSteps, StepName } from '../model/execution/step-names.ts';
import type { Wait } from '../model/execution/wait.ts';
import type { Delivery } from '../model/notify/notice.ts';
import type { OrphanRequest } from '../model/orphans.ts';
import type { Refusal } from '../model/plan.ts';
import type { RunState } from '../model/run-state.ts';
import type {
  HoldRequest,
  PhaseProgress,
  RestoreRequest,
  RunEvent,
  RunRequest,
  RunStatus,
  TeardownRequest,
} from '../model/run.ts';
import type { ClusterRef } from '../model/spec.ts';
import type { StuckRequest } from '../model/stuck/report.ts';
import type { SweepTarget } from '../model/sweep/candidate.ts';
import type { Extension, SweepRequest } from '../model/sweep/sweep.ts';
import type { DecideArgs, ExtendRequest, PlanRequest } from './contract.ts';

export interface ReconcileInput<Request = RunRequest> {
  request: Request;
  approvals: ApprovalStatus[];
}

/** Activities know the sinks, so they say what to send. With no sink, nothing is started. */
export interface Announcing {
  deliveries?: Delivery[];
}

/** What a step observed and did. */
export interface ReconcileResult extends Announcing, Partial<NextSteps> {
  message: string;
  state?: Exclude<RunState, Ending['state']>;
  progress?: PhaseProgress[];
  notes?: Note[];
  asked?: ApprovalStatus[];
  voided?: { id: string; reason: string }[];
  refusals?: Refusal[];
  wait?: Wait;
  ending?: Ending['state'];
}

export const CANCELLED = {
  ending: 'cancelled',
  message: 'It was cancelled.',
} satisfies ReconcileResult;

/** In the details of an activity's failure: how long the workflow should keep trying. */
export interface RetryDetails {
  giveUpMs: number;
}

export interface Closing<Request = RunRequest> {
  request: Request;
  status: RunStatus & Ending;
  /** Workers have kept dying on this run, so the environment is not to be listed again. */
  skipListing?: boolean;
}

export interface SweptTeardown {
  request: TeardownRequest;
  /** `started`: the report does not have it yet. `id-taken`: another run had its workflow id. */
  state: 'to-start' | 'started' | 'id-taken' | 'running';
}

/** How far a sweep has got. It is carried over when the sweep continues as new. */
export interface SweepProgress {
  /** How many environments of the sweep's list have been given a slot or passed over. */
  position: number;
  /** Those that hold a slot. */
  teardowns: SweptTeardown[];
}

/** An extension, worked out before it is written so that a repeated write adds nothing. */
export interface Postponement {
  target: SweepTarget;
  identity: string;
  previous: number;
  until: number;
  /** The namespace's pull request has closed, or may have. */
  outlastsPullRequest?: boolean;
}

type TeardownStep = (input: ReconcileInput<TeardownRequest>) => Promise<ReconcileResult>;
export type NamedSteps = Record<StepName, TeardownStep>;

export interface Activities extends NamedSteps {
  preview(request: PlanRequest): Promise<void>;
  findOrphans(request: OrphanRequest): Promise<void>;
  findStuck(request: StuckRequest): Promise<void>;
  listEnvironments(request: EnvironmentsRequest): Promise<void>;
  planTeardown: TeardownStep;
  /** Every named step in one, for teardowns that 0.1.0 planned. */
  advanceTeardown: TeardownStep;
  writeReceipt(closing: Closing<TeardownRequest>): Promise<Ending>;
  advanceHold(input: ReconcileInput<HoldRequest>): Promise<ReconcileResult>;
  releaseHold(closing: Closing<HoldRequest>): Promise<Ending>;
  restoreSnapshot(input: ReconcileInput<RestoreRequest>): Promise<ReconcileResult>;
  /** True if every watched object has gone or lost a finalizer. */
  watch(cluster: ClusterRef, wait: Wait): Promise<boolean>;
  /** Throws for a bad signature. Returns why the question is out of date, if it is. */
  checkDecision(request: RunRequest, args: DecideArgs): Promise<{ outdated?: string }>;
  recordResult(
    request: RunRequest,
    status: RunStatus,
    events: RunEvent[],
  ): Promise<Announcing | undefined>;
  findExpired(request: SweepRequest, workflowId: string): Promise<Announcing>;
  waitForFreeSlots(sweepId: string, progress: SweepProgress): Promise<SweepProgress>;
  /** For sweeps that 0.1.0 began. */
  tearDownExpired(sweepId: string, taskQueue: string): Promise<void>;
  /** `failure`: why the sweep could not go on. */
  endSweep(
    request: SweepRequest,
    workflowId: string,
    failure?: string,
    teardowns?: SweptTeardown[],
  ): Promise<Announcing>;
  updateComment(pullRequestUrl: string): Promise<void>;
  planExtension(request: ExtendRequest): Promise<Postponement>;
  applyExtension(postponement: Postponement): Promise<Extension>;
  deliver(delivery: Delivery): Promise<{ remindInMs?: number }>;
}
