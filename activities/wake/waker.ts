import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowNotFoundError } from '@temporalio/client';
import pLimit from 'p-limit';
import { waitMs } from '../../model/execution/poll-interval.ts';
import { RECONCILE_UPDATE, type ReconcileArgs } from '../../workflows/contract.ts';
import { abortableCall } from '../abortable-call.ts';
import type { Dependencies } from '../dependencies.ts';
import { isStillOpen } from '../runs/open.ts';
import { runningTeardowns } from '../runs/running.ts';
import { SharedWatches, type WatchOptions } from './shared-watches.ts';
import { runIdIn, WAITING, waitingDoc } from './waiting-runs.ts';
import { newWakeHistory, watchRun } from './watched-run.ts';

const READS_AT_ONCE = 16;
const UPDATE_TIMEOUT_MS = 60_000;
/** Between the listings of teardowns that an older release left waiting. */
const CATCH_UP_SPACING_MS = 1000;

/** Wakes waiting teardowns when what they wait for changes. Every worker does so for all of them. */
export class Waker {
  readonly #dependencies: Dependencies;
  readonly #signal: AbortSignal;
  readonly #shared;
  /** How to stop watching, by the name of each wait. */
  readonly #waits = new Map<string, () => void>();

  constructor(dependencies: Dependencies, options: WatchOptions) {
    this.#dependencies = dependencies;
    this.#signal = options.signal;
    this.#shared = { watches: new SharedWatches(options), history: newWakeHistory() };
    // Every watch and every wake listens to it.
    setMaxListeners(0, options.signal);
    options.signal.addEventListener('abort', () => this.#waits.forEach((stop) => stop()));
  }

  /** Takes up the waits that have begun since the last call, and drops those that are over. */
  async refresh(): Promise<void> {
    const archive = this.#dependencies.archive.skippingDamaged();
    const names = new Set(await archive.names(WAITING));
    await pLimit(READS_AT_ONCE).map([...names.difference(this.#waits)], async (name) => {
      const run = await archive.find(waitingDoc(name));
      if (this.#signal.aborted) return;
      const stop =
        run && watchRun(runIdIn(name), run, this.#shared, () => void this.#wake(name, run));
      this.#waits.set(name, stop ?? (() => {}));
    });
    for (const [name, stop] of this.#waits)
      if (!names.has(name) && this.#waits.delete(name)) stop();
  }

  /** Forgets terminated runs, and has those that waited before an upgrade say what they wait for. */
  async catchUp(taskQueue: string): Promise<void> {
    const { archive, temporal } = this.#dependencies;
    const waiting = await runningTeardowns(temporal, taskQueue, 'awaiting-approval');
    const names = await archive.names(WAITING);
    for (const name of names.filter((each) => !waiting.has(runIdIn(each)))) {
      if (!(await isStillOpen(this.#dependencies, runIdIn(name))))
        await archive.store.delete(waitingDoc(name).key);
    }
    for (const name of names) waiting.delete(runIdIn(name));
    for (const workflowId of waiting.values()) {
      // One that refuses is in the middle of a step, which does as well.
      await this.#update(workflowId, 'first-wake').catch(() => {});
      await sleep(CATCH_UP_SPACING_MS, undefined, { signal: this.#signal });
    }
  }

  /** A run refuses during a step. That step ends this wait, unless it is the one that began it. */
  async #wake(name: string, { workflowId }: { workflowId: string }): Promise<void> {
    const { store } = this.#dependencies.archive;
    const { key } = waitingDoc(name);
    for (const since = Date.now(); !this.#signal.aborted;) {
      try {
        if (await store.get(key)) await this.#update(workflowId, name);
        return;
      } catch (error) {
        if (error instanceof WorkflowNotFoundError) return;
        const pauseMs = waitMs({ cause: 'failed-wake', stalledMs: Date.now() - since });
        await sleep(pauseMs, undefined, { signal: this.#signal }).catch(() => {});
      }
    }
  }

  /** Temporal takes an update's id once, so several workers cause one listing between them. */
  async #update(workflowId: string, updateId: string): Promise<void> {
    const { temporal } = this.#dependencies;
    const args: [ReconcileArgs] = [{ onlyIfWaiting: true }];
    const signal = AbortSignal.any([this.#signal, AbortSignal.timeout(UPDATE_TIMEOUT_MS)]);
    await abortableCall(temporal, signal, () =>
      temporal.workflow.getHandle(workflowId).executeUpdate(RECONCILE_UPDATE, { updateId, args }),
    );
  }
}
