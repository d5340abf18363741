import {
  ActivityFailure,
  allHandlersFinished,
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  defineUpdate,
  isCancellation,
  setHandler,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import { pollMs } from '../../model/execution/poll-interval.ts';
import type { Ending } from '../../model/execution/receipt.ts';
import type { RunEvent, RunRequest, RunStatus } from '../../model/run.ts';
import { shorten } from '../../model/text.ts';
import { EVENTS_QUERY, LOOK_UPDATE, STATUS_QUERY } from '../contract.ts';
import { acceptDecisions } from './decisions.ts';
import { announce } from '../notify.ts';
import {
  CANCELLED,
  type Closing,
  type ReconcileResult,
  type ReconcileInput,
  type TroubleDetails,
  type Wait,
} from '../activities.ts';
import { closing, waits } from './proxies.ts';
import { RunRecord, type Carried } from './status.ts';

const statusQuery = defineQuery<RunStatus>(STATUS_QUERY);
const eventsQuery = defineQuery<RunEvent[] | null, [number, string?]>(EVENTS_QUERY);
const lookUpdate = defineUpdate(LOOK_UPDATE);

/** Well below where Temporal starts to warn, and short enough to replay at once. */
const MOST_HISTORY_EVENTS = 1000;

export type Stage<Request> = (input: ReconcileInput<Request>) => Promise<ReconcileResult>;

/** The loop that teardowns, holds and restores share: look and act, then wait, until it ends. */
export class Run<Request extends RunRequest> {
  readonly #request: Request;
  readonly #record: RunRecord;
  #decisions = 0;
  /** Passes, by count. */
  readonly #looks = { wanted: 0, begun: 0, done: 0 };

  constructor(request: Request, carried?: Carried) {
    const record = new RunRecord(request.id, carried);
    this.#request = request;
    this.#record = record;
    setHandler(statusQuery, () => record.status);
    setHandler(eventsQuery, (after, id = request.id) =>
      id === request.id ? record.carried.events.slice(after) : null,
    );
    setHandler(lookUpdate, async () => {
      const wanted = (this.#looks.wanted = this.#looks.begun + 1);
      await condition(() => this.#looks.done >= wanted);
    });
    acceptDecisions(request, record, () => {
      this.#decisions++;
      record.show('running', 'Acting on a decision');
    });
    record.publish();
  }

  /** Repeats each stage until it is over. However that ends, `close` runs and the result is kept. */
  async perform(
    stages: Stage<Request>[],
    close?: (closing: Closing<Request>) => Promise<Ending>,
  ): Promise<Ending> {
    const reached = await this.#loop(stages).catch((error: unknown): Ending => {
      if (!isCancellation(error)) throw error;
      return { state: CANCELLED.ending, message: CANCELLED.message };
    });
    return CancellationScope.nonCancellable(async () => {
      const record = this.#record;
      for (const { id } of record.pending) record.void(id, `It ended as ${reached.state} first.`);
      record.show('running', 'Finishing');
      await this.#finishHandlers();
      const endedAt = new Date().toISOString();
      const { status } = record.ended(reached, endedAt);
      const ending = close
        ? await this.#persist(() => close({ request: this.#request, status }))
        : reached;
      const { result, recorded } = await this.#persist(async () => {
        const last = record.ended(ending, endedAt);
        const stored = await closing.recordResult(this.#request, last.status, last.events);
        return { result: last, recorded: stored };
      });
      Object.assign(record.carried, result);
      record.publish();
      if (recorded?.deliveries) await announce(recorded);
      return ending;
    });
  }

  /** Nothing else would undo a run's changes or write its result, so no failure ends the trying. */
  async #persist<T>(work: () => Promise<T>): Promise<T> {
    for (const since = Date.now(); ;) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof ActivityFailure)) throw error;
        const message = explain(error);
        this.#record.note({ type: 'problem', message });
        this.#record.show('running', `Waiting to try finishing again: ${message}`);
        await sleep(pollMs(Date.now() - since, 500, 15 * 60_000));
      }
    }
  }

  async #loop(stages: Stage<Request>[]): Promise<Ending> {
    const record = this.#record;
    const { carried } = record;
    for (;;) {
      const stage = stages[carried.stage];
      if (!stage) return { state: 'completed', message: record.status.message };
      const decisions = this.#decisions;
      const look = ++this.#looks.begun;
      const pass = await stage({ request: this.#request, approvals: record.status.approvals }).then(
        (result) => ((carried.troubleSince = undefined), result),
        (error: unknown) => this.#trouble(error),
      );
      const decided = () => this.#decisions !== decisions;
      record.apply(pass, decided());
      this.#looks.done = look;
      if (pass.deliveries) await announce(pass);
      // A decision that the pass did not know of may yet change how an unfinished run ends.
      if (pass.ending && !(decided() && pass.ending === 'incomplete'))
        return { state: pass.ending, message: pass.message };
      if (pass.wait) await this.#wait(pass.wait, () => decided() || this.#looks.wanted > look);
      else if (!pass.ending) carried.stage++;
      await this.#keepHistoryShort();
    }
  }

  /** A failed pass is shown, and tried again ever more slowly, until trying is hopeless. */
  #trouble(error: unknown): ReconcileResult {
    if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error;
    const { cause } = error;
    const failure = cause instanceof ApplicationFailure ? cause : undefined;
    const record = this.#record;
    const troubledMs = Date.now() - (record.carried.troubleSince ??= Date.now());
    const { giveUpMs = Infinity } = (failure?.details?.[0] ?? {}) as Partial<TroubleDetails>;
    const message = explain(error);
    const someoneIsDeciding = record.pending.length > 0 || record.status.state === 'held';
    if (failure?.nonRetryable || (troubledMs > giveUpMs && !someoneIsDeciding))
      return { message, ending: 'failed' };
    const mostMs = record.status.state === 'awaiting-approval' ? 3_600_000 : 60_000;
    return {
      state: someoneIsDeciding ? (record.status.state as ReconcileResult['state']) : 'running',
      message: `Waiting to try again: ${message}`,
      notes: [{ type: 'problem', message }],
      wait: { ms: pollMs(troubledMs, 500, mostMs) },
    };
  }

  async #wait(wait: Wait, woken: () => boolean): Promise<void> {
    if (wait.ms <= 0 || woken()) return;
    const summary = shorten(this.#record.status.message, 150);
    if (!wait.watch?.length) {
      await condition(woken, Math.ceil(wait.ms), { summary });
      return;
    }
    const scope = new CancellationScope();
    let over = false;
    // However the watch ends, the next look says what happened.
    void scope
      .run(() => waits(summary).watch(this.#request.spec.cluster, wait))
      .catch(() => {})
      .finally(() => (over = true));
    await condition(() => over || woken());
    scope.cancel();
  }

  async #keepHistoryShort(): Promise<void> {
    const { continueAsNewSuggested, historyLength } = workflowInfo();
    if (!continueAsNewSuggested && historyLength < MOST_HISTORY_EVENTS) return;
    await this.#finishHandlers();
    await continueAsNew(this.#request, this.#record.carried);
  }

  /** This execution looks no more, so nobody may wait for it to. */
  #finishHandlers(): Promise<void> {
    this.#looks.done = Infinity;
    return condition(allHandlersFinished);
  }
}

function explain({ cause }: ActivityFailure): string {
  return cause instanceof ApplicationFailure
    ? shorten(cause.message, 1000)
    : 'Its worker stopped answering.';
}
