import { setCurrentDetails, upsertSearchAttributes } from '@temporalio/workflow';
import type { ApprovalStatus } from '../../model/approval.ts';
import type { Ending } from '../../model/execution/receipt.ts';
import type { Note } from '../../model/execution/report.ts';
import type { NextStep } from '../../model/execution/step-names.ts';
import type { RunState } from '../../model/run-state.ts';
import type { RunEvent, RunStatus } from '../../model/run.ts';
import { SEARCH_ATTRIBUTES } from '../contract.ts';
import type { ReconcileResult } from '../activities.ts';
import { escapeMarkdown } from './ui-text.ts';

/** What a run hands to itself when it continues as new. */
export interface Carried {
  status: RunStatus;
  events: RunEvent[];
  /** For a teardown: 0 until it is planned, then 1. */
  stage: number;
  next?: NextStep;
  /** When the steps began to fail. */
  troubleSince?: number;
  /** How many steps in a row have lost their worker. */
  deaths?: number;
}

/** Keeps the carried state far below Temporal's payload limit. Decisions are always recorded. */
const MOST_ROUTINE_EVENTS = 400;

/** A run's live state, and how Temporal's UI shows it. */
export class RunRecord {
  readonly carried: Carried;
  #indexed = 'running 0';

  constructor(id: string, carried?: Carried) {
    this.carried = carried ?? {
      status: {
        id,
        state: 'running',
        message: 'Starting',
        progress: [],
        approvals: [],
        refusals: [],
      },
      events: [],
      stage: 0,
    };
    if (carried) this.#indexed = '';
    else this.note({ type: 'state', message: 'running' });
  }

  get status(): RunStatus {
    return this.carried.status;
  }

  get pending(): ApprovalStatus[] {
    return this.status.approvals.filter(({ state }) => state === 'pending');
  }

  note({ type, message }: Note): void {
    const { events } = this.carried;
    const routine = type !== 'state' && type !== 'approval';
    const repeated = events
      .slice(-4)
      .some((event) => event.type === type && event.message === message);
    if (routine && (repeated || events.length >= MOST_ROUTINE_EVENTS)) return;
    events.push({ seq: events.length + 1, at: new Date().toISOString(), type, message });
  }

  /** `overtaken`: a decision came in during the step, so its word on the state is already old. */
  apply(result: ReconcileResult, overtaken: boolean): void {
    const { status } = this;
    for (const note of result.notes ?? []) this.note(note);
    for (const { id, reason } of result.voided ?? []) this.void(id, reason);
    for (const approval of result.asked ?? []) {
      status.approvals.push(approval);
      this.note({
        type: 'approval',
        message: `Approval ${approval.id} is needed (${approval.kind}): ${approval.summary}`,
      });
    }
    status.progress = result.progress ?? status.progress;
    status.refusals = result.refusals ?? status.refusals;
    if (!result.ending && !overtaken) this.show(result.state ?? 'running', result.message);
  }

  void(id: string, reason: string): void {
    const approval = this.pending.find((candidate) => candidate.id === id);
    if (!approval) return;
    Object.assign(approval, { state: 'void', voidReason: reason });
    this.note({ type: 'approval', message: `Approval ${id} is void. ${reason}` });
  }

  show(state: RunState, message: string): void {
    const { status } = this;
    if (state !== status.state) this.note({ type: 'state', message: state });
    Object.assign(status, { state, message });
    this.publish();
  }

  /** The status and events as they will be once the run has ended. Nothing is shown yet. */
  ended(
    { state, message }: Ending,
    endedAt: string,
  ): { status: RunStatus & Ending; events: RunEvent[] } {
    const { events } = this.carried;
    const last: RunEvent = {
      seq: events.length + 1,
      at: endedAt,
      type: 'state',
      message: `${state}: ${message}`,
    };
    return { status: { ...this.status, state, message, endedAt }, events: [...events, last] };
  }

  publish(): void {
    const { state, message, progress } = this.status;
    setCurrentDetails(
      [
        `**${state}**: ${escapeMarkdown(message)}`,
        this.pending
          .map(
            ({ id, kind, summary }) => `- Approval \`${id}\` (${kind}): ${escapeMarkdown(summary)}`,
          )
          .join('\n'),
        progress.map(({ title, done, total }) => `- ${title}: ${done} of ${total}`).join('\n'),
      ]
        .filter(Boolean)
        .join('\n\n'),
    );
    const indexed = `${state} ${this.pending.length}`;
    if (indexed === this.#indexed) return;
    this.#indexed = indexed;
    upsertSearchAttributes([
      { key: SEARCH_ATTRIBUTES.state, value: state },
      { key: SEARCH_ATTRIBUTES.pendingApprovals, value: this.pending.length },
    ]);
  }
}
