import {
  ActivityFailure,
  allHandlersFinished,
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  defineUpdate,
  isCancellation,
  setHandler,
} from '@temporalio/workflow';
import type { Ending } from '../../model/execution/receipt.ts';
import type { RunEvent, RunRequest, RunStatus } from '../../model/run.ts';
import {
  CANCELLED,
  type Closing,
  type ReconcileInput,
  type ReconcileResult,
} from '../activities.ts';
import { EVENTS_QUERY, RECONCILE_UPDATE, STATUS_QUERY, type ReconcileArgs } from '../contract.ts';
import { announce } from '../notify.ts';
import { acceptDecisions } from './decisions.ts';
import { isHistoryLong } from './history.ts';
import { asSummary } from './ui-text.ts';
import { closing, watching } from './proxies.ts';
import { resultOfFailure, retryClosing } from './retries.ts';
import { RunRecord, type Carried } from './status.ts';
import { WorkerKeepsDying } from './worker-deaths.ts';

const statusQuery = defineQuery<RunStatus>(STATUS_QUERY);
const eventsQuery = defineQuery<RunEvent[] | null, [number, string?]>(EVENTS_QUERY);
const reconcileUpdate = defineUpdate<void, [ReconcileArgs | undefined]>(RECONCILE_UPDATE);

const CLOSINGS = {
  writeReceipt: {
    summary: 'Undo temporary edits, and write the receipt',
    otherwise: 'There may be no receipt, and temporary edits may not have been undone.',
  },
  releaseHold: {
    summary: 'Put the finalizers back, and start the controller',
    otherwise: 'The controller may still be stopped, and its finalizers may still be lifted.',
  },
};

/** Listing is what most often exhausts a worker's memory, and a receipt can do without. */
const DEATHS_BEFORE_SKIPPING_LISTING = 4;

/** What teardowns, holds and restores share: status, decisions, retries, waits and the ending. */
export class RunLifecycle<Request extends RunRequest> {
  /** Set once a step has ended the run, or it is cancelled. Only `finish` does anything after that. */
  ending?: Ending;
  readonly #request: Request;
  readonly #record: RunRecord;
  /** Whether a decision has come in since the latest step began. */
  #decided = false;
  /** Steps, by count. */
  readonly #steps = { wanted: 0, begun: 0, done: 0 };

  constructor(request: Request, carried?: Carried) {
    const record = new RunRecord(request.id, carried);
    this.#request = request;
    this.#record = record;
    setHandler(statusQuery, () => record.status);
    setHandler(eventsQuery, (after, id = request.id) =>
      id === request.id ? record.carried.events.slice(after) : null,
    );
    setHandler(
      reconcileUpdate,
      async () => {
        const wanted = (this.#steps.wanted = this.#steps.begun + 1);
        await condition(() => this.#steps.done >= wanted);
      },
      {
        validator: (args?: ReconcileArgs) => {
          if (args?.onlyIfWaiting && this.#steps.done !== this.#steps.begun)
            throw new Error('The run is not waiting.');
        },
      },
    );
    acceptDecisions(request, record, () => {
      this.#decided = true;
      record.show('running', 'Acting on a decision');
    });
    record.publish();
  }

  get carried(): Carried {
    return this.#record.carried;
  }

  get input(): ReconcileInput<Request> {
    return { request: this.#request, approvals: this.#record.status.approvals };
  }

  say(message: string): void {
    this.#record.note({ type: 'waiting', message });
    this.#record.show(this.#record.status.state, message);
  }

  /** Awaits a step that has just been started, and shows its result. A failure becomes a wait. */
  async attempt(activity: Promise<ReconcileResult>): Promise<ReconcileResult> {
    const record = this.#record;
    const count = ++this.#steps.begun;
    this.#decided = false;
    let result: ReconcileResult;
    try {
      result = await activity;
      record.carried.troubleSince = record.carried.deaths = undefined;
    } catch (error) {
      if (isCancellation(error) || !(error instanceof ActivityFailure)) {
        this.#endIfCancelled(error);
        return CANCELLED;
      }
      result = resultOfFailure(error, record);
    }
    record.apply(result, this.#decided);
    this.#steps.done = count;
    if (result.deliveries) await announce(result);
    // A decision that the step did not know of may yet change how an unfinished run ends.
    if (result.ending === 'incomplete' && this.#decided) return { ...result, wait: { ms: 0 } };
    if (result.ending) this.ending = { state: result.ending, message: result.message };
    return result;
  }

  /** Waits as the result asks, or until a decision. True if the objects that it watched have gone. */
  async wait({ wait }: ReconcileResult): Promise<boolean> {
    const woken = () => this.#decided || this.#steps.wanted > this.#steps.begun;
    if (this.ending || !wait || wait.ms <= 0 || woken()) return false;
    const { message } = this.#record.status;
    let released: boolean | undefined;
    try {
      if (wait.watch?.length) {
        const scope = new CancellationScope();
        // However the watch ends, the next step finds out what happened.
        void scope
          .run(() => watching(message).watch(this.#request.spec.cluster, wait))
          .catch(() => false)
          .then((result) => (released = !!result));
        await condition(() => released !== undefined || woken());
        scope.cancel();
      } else {
        await condition(woken, Math.ceil(wait.ms), { summary: asSummary(message) });
      }
    } catch (error) {
      this.#endIfCancelled(error);
    }
    return released ?? false;
  }

  async continueAsNewIfLong(): Promise<void> {
    if (this.ending || !isHistoryLong()) return;
    await this.#finishHandlers().catch((error: unknown) => this.#endIfCancelled(error));
    if (!this.ending) await continueAsNew(this.#request, this.carried);
  }

  /** Runs the closing activity, which may correct the ending, and stores the result. */
  finish(close?: keyof typeof CLOSINGS): Promise<Ending> {
    const [request, record, reached] = [this.#request, this.#record, this.ending];
    if (!reached) throw new Error('The run has not ended.');
    return CancellationScope.nonCancellable(async () => {
      for (const { id } of record.pending) record.void(id, `It ended as ${reached.state} first.`);
      record.show('running', 'Finishing');
      await this.#finishHandlers();
      const endedAt = new Date().toISOString();
      const ending = close
        ? await this.#close(close, record.ended(reached, endedAt).status)
        : reached;
      let result = record.ended(ending, endedAt);
      const recorded = await retryClosing(record, () => {
        result = record.ended(ending, endedAt);
        const activities = closing(`Record it as ${ending.state}: ${ending.message}`);
        return activities.recordResult(request, result.status, result.events);
      });
      // With no result in the archive, the workflow's own failure is what the API can show.
      if (recorded instanceof WorkerKeepsDying) throw recorded;
      Object.assign(record.carried, result);
      record.publish();
      if (recorded?.deliveries) await announce(recorded);
      return ending;
    });
  }

  async #close(close: keyof typeof CLOSINGS, status: Closing['status']): Promise<Ending> {
    const { summary, otherwise } = CLOSINGS[close];
    const ending = await retryClosing(this.#record, (deaths) => {
      const skipListing = deaths + (this.carried.deaths ?? 0) >= DEATHS_BEFORE_SKIPPING_LISTING;
      const input = { request: this.#request, status, ...(skipListing && { skipListing }) };
      return closing(summary)[close](input as Closing<never>);
    });
    if (!(ending instanceof WorkerKeepsDying)) return ending;
    const before = `Before that, it had ended as ${status.state}: ${status.message}`;
    return { state: 'failed', message: `${ending.message} ${otherwise} ${before}` };
  }

  #endIfCancelled(error: unknown): void {
    if (!isCancellation(error)) throw error;
    this.ending = { state: CANCELLED.ending, message: CANCELLED.message };
  }

  /** This execution runs no more steps, so nobody may wait for one. */
  #finishHandlers(): Promise<void> {
    this.#steps.done = Infinity;
    return condition(allHandlersFinished);
  }
}
