// How clients reach the workflows. Running workflows rely on these names, so they never change.
import { defineSearchAttributeKey } from '@temporalio/common';
import type { SignedDecision } from '../model/approval.ts';
import type { RunRequest } from '../model/run.ts';
import type { Spec } from '../model/spec.ts';
import type { SweepTarget } from '../model/sweep/candidate.ts';

/** Each takes its request as the only argument. */
export const WORKFLOW_TYPES = {
  teardown: 'teardown',
  hold: 'hold',
  restore: 'restore',
  /** Takes a `PlanRequest`, writes the plan to the archive and returns nothing. */
  plan: 'plan',
  /** Takes a `SweepRequest`, or nothing when the schedule starts it. */
  sweep: 'sweep',
  /** Takes a pull request's URL. */
  pullRequestComment: 'pullRequestComment',
  /** Takes an `ExtendRequest` and returns an `Extension`. Fails as `plan` does. */
  extend: 'extend',
  /** Takes an `OrphanRequest`, and writes the report to the archive. Fails as `plan` does. */
  orphans: 'orphans',
  /** Takes a `StuckRequest`, and writes the report to the archive. Fails as `plan` does. */
  stuck: 'stuck',
  /** Takes an `EnvironmentsRequest`, and writes the list to the archive. Fails as `plan` does. */
  environments: 'environments',
} as const;

export interface PlanRequest {
  id: string;
  spec: Spec;
}

export interface ExtendRequest {
  target: SweepTarget;
  by: string;
}

/** Takes no arguments, and gives the `RunStatus`. */
export const STATUS_QUERY = 'status';

/** Takes a `seq` and a run's id. Gives the events after it, or null if this is another run. */
export const EVENTS_QUERY = 'events';

/** Tells `pullRequestComment` that a teardown's status has changed. */
export const COMMENT_SIGNAL = 'outdated';

/** Cuts a wait short, and returns once the run has listed everything again. */
export const RECONCILE_UPDATE = 'look';
export interface ReconcileArgs {
  /** Rejects the update, which keeps it out of the history, unless the run is between steps. */
  onlyIfWaiting?: boolean;
}

/**
 * Returns the approval as it then stands; repeating a decision changes nothing. Otherwise it fails
 * with an ApplicationFailure whose type is one of `DECISION_ERRORS`.
 */
export const DECIDE_UPDATE = 'decide';
export interface DecideArgs {
  runId: string;
  approvalId: string;
  decision: SignedDecision;
}

export const DECISION_ERRORS = {
  unknown: 'UnknownApproval',
  /** Decided otherwise already, or out of date. */
  conflict: 'DecisionConflict',
  forged: 'BadSignature',
  /** The targets could not be checked just now, and nothing was recorded. */
  unavailable: 'DecisionUnavailable',
} as const;

/** The types of ApplicationFailure with which the `plan` workflow fails. */
export const PLAN_ERRORS = { badInput: 'BadInput', unavailable: 'Unavailable' } as const;

/** The memo key under which a run's starter stores its `RunRequest`. */
export const REQUEST_MEMO = 'request';
export type RunMemo = { [REQUEST_MEMO]: RunRequest };

/** The starter sets them all; the workflow keeps `state` and `pendingApprovals` up to date. */
export const SEARCH_ATTRIBUTES = {
  id: defineSearchAttributeKey('UnwindId', 'KEYWORD'),
  environment: defineSearchAttributeKey('UnwindEnvironment', 'KEYWORD'),
  cluster: defineSearchAttributeKey('UnwindCluster', 'KEYWORD'),
  state: defineSearchAttributeKey('UnwindState', 'KEYWORD'),
  pendingApprovals: defineSearchAttributeKey('UnwindPendingApprovals', 'INT'),
};

/** The type of the failure with which work is given up, because its workers keep dying. */
export const WORKER_KEEPS_DYING = 'WorkerKeepsDying';
