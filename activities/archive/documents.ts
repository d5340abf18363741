// The archive's documents that both the API and the worker use.
import type { Question } from '../../model/approval.ts';
import type { Environment } from '../../model/environments.ts';
import type { OrphanReport } from '../../model/orphans.ts';
import type { Plan, StepProgress } from '../../model/plan.ts';
import type { Receipt, RestoreReport } from '../../model/receipt.ts';
import type { RunEvent, RunRequest, RunStatus } from '../../model/run.ts';
import type { StuckInCluster } from '../../model/stuck/report.ts';
import { doc } from './archive.ts';

/** Listing this folder gives the ids of all runs, each kind's newest first. */
export const REQUESTS = 'requests';

export const requestDoc = (runId: string) => doc<RunRequest>('request', `${REQUESTS}/${runId}`);

export const PLANS = 'plans';
export const ASKING = 'asking';

/** A teardown's own plan is stored under the teardown's id. */
export const planDoc = (id: string) => doc<Plan>('plan', `plans/${id}`);

export const orphansDoc = (id: string) => doc<OrphanReport>('orphans', `plans/${id}.orphans`);

/** The API deletes it once it has read it. */
export const stuckDoc = (id: string) => doc<StuckInCluster>('stuck', `plans/${id}.stuck`);

/** The API deletes it once it has read it. */
export const environmentsDoc = (id: string) =>
  doc<Environment[]>('environments', `plans/${id}.environments`);

export const stepsDoc = (runId: string) => doc<StepProgress>('steps', `runs/${runId}/steps`);

export const questionsFolder = (runId: string) => `runs/${runId}/questions`;

export const questionDoc = (runId: string, approvalId: string) =>
  doc<Question>('question', `${questionsFolder(runId)}/${approvalId}`);

/** Written before the workflow is cancelled or released. Activities read it before they delete. */
export const cancellationDoc = (runId: string) =>
  doc<{ by: string; at: string }>('cancellation', `runs/${runId}/cancellation`);

/** Written last, so a run that has one has ended, and its receipt or report can be read. */
export const resultDoc = (runId: string) =>
  doc<{ status: RunStatus; events: RunEvent[] }>('result', `runs/${runId}/result`);

export const receiptDoc = (runId: string) => doc<Receipt>('receipt', `runs/${runId}/receipt`);

export const restoreReportDoc = (runId: string) =>
  doc<RestoreReport>('restore-report', `runs/${runId}/report`);

/** There while a teardown's snapshot is, whole. */
export const snapshotIndexDoc = (teardownId: string) =>
  doc<{ takenAt: string; expiresAt: string }>('snapshot-index', `snapshots/${teardownId}`);
