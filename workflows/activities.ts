// What the workflows and their activities say to each other. It is all in histories: only add to it.
import type { ApprovalStatus } from '../model/approval.ts';
import type { Ending } from '../model/execution/receipt.ts';
import type { Note } from '../model/execution/report.ts';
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
import type { Target } from '../model/sweep/candidate.ts';
import type { Extension, SweepRequest } from '../model/sweep/sweep.ts';
import type { DecideArgs, ExtendRequest, PlanRequest } from './contract.ts';

export interface ReconcileInput<Request = RunRequest> {
  request: Request;
  approvals: ApprovalStatus[];
}

export interface Watched {
  apiVersion: string;
  plural: string;
  namespace?: string;
  name: string;
  uid: string;
  /** How many controllers' finalizers it has to lose one of; 0 to wait until it is gone. */
  finalizers: number;
}

export interface Wait {
  ms: number;
  /** Ends the wait early. Without it, the wait is a timer and holds no worker. */
  watch?: Watched[];
  /** Once all have gone, time for anything that recreates them to show itself. */
  settleMs?: number;
}

/** Activities know the sinks, so they say what to send. With no sink, nothing is started. */
export interface Announcing {
  deliveries?: Delivery[];
}

/** The result of one look and whatever was done about it. With no `wait` or `ending`, its stage is over. */
export interface ReconcileResult extends Announcing {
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
export interface TroubleDetails {
  giveUpMs: number;
}

export interface Closing<Request = RunRequest> {
  request: Request;
  status: RunStatus & Ending;
}

/** An extension, worked out before it is written so that a repeated write adds nothing. */
export interface Postponement {
  target: Target;
  identity: string;
  previous: number;
  until: number;
}

export interface Activities {
  preview(request: PlanRequest): Promise<void>;
  findOrphans(request: OrphanRequest): Promise<void>;
  planTeardown(input: ReconcileInput<TeardownRequest>): Promise<ReconcileResult>;
  advanceTeardown(input: ReconcileInput<TeardownRequest>): Promise<ReconcileResult>;
  writeReceipt(closing: Closing<TeardownRequest>): Promise<Ending>;
  advanceHold(input: ReconcileInput<HoldRequest>): Promise<ReconcileResult>;
  releaseHold(closing: Closing<HoldRequest>): Promise<Ending>;
  restoreSnapshot(input: ReconcileInput<RestoreRequest>): Promise<ReconcileResult>;
  watch(cluster: ClusterRef, wait: Wait): Promise<void>;
  /** Throws for a bad signature. Returns why the question is out of date, if it is. */
  checkDecision(request: RunRequest, args: DecideArgs): Promise<{ outdated?: string }>;
  recordResult(
    request: RunRequest,
    status: RunStatus,
    events: RunEvent[],
  ): Promise<Announcing | undefined>;
  findExpired(request: SweepRequest, workflowId: string): Promise<Announcing>;
  tearDownExpired(sweepId: string, taskQueue: string): Promise<void>;
  /** `failure`: why the sweep could not go on. */
  endSweep(request: SweepRequest, workflowId: string, failure?: string): Promise<Announcing>;
  planExtension(request: ExtendRequest): Promise<Postponement>;
  applyExtension(postponement: Postponement): Promise<Extension>;
  deliver(delivery: Delivery): Promise<{ remindInMs?: number }>;
}
