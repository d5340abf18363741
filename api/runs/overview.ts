// Statuses for lists. Temporal's index has no history length for an open workflow, so a change in
// a waiting run is told from its indexed state and count of approvals, and from the marks.
import { hasEnded } from '../../model/run-state.ts';
import type { RunRequest } from '../../model/run.ts';
import type { ApiContext } from './context.ts';
import { seenBy } from './memory.ts';
import { openRuns, type Indexed } from './open.ts';
import { pendingIds, readMarks, trustFromNow, unmarkSettled } from './shown.ts';
import { statusOf, type Status } from './status.ts';
import { executionOf, isOpen } from './workflow.ts';

/** One request's look at all open runs. Its two listings are made at most once, when needed. */
export class Overview {
  readonly #context: ApiContext;
  #listings: Promise<[Map<string, Indexed>, Map<string, string[]>]> | undefined;

  constructor(context: ApiContext) {
    this.#context = context;
  }

  /** The ids of the runs that may have a pending approval. */
  async asking(): Promise<Set<string>> {
    const [indexed, marks] = await this.#list();
    const ids = [...indexed].filter(([, { pending }]) => pending > 0).map(([id]) => id);
    return new Set([...ids, ...marks.keys()]);
  }

  async statusOf(request: RunRequest): Promise<Status> {
    const context = this.#context;
    const known = seenBy(context).get(request.id)?.status;
    const status = known && hasEnded(known.state) ? known : await this.#current(request);
    const [, marks] = (await this.#listings?.catch(() => undefined)) ?? [];
    await unmarkSettled(context, status, marks?.get(request.id) ?? []);
    return status;
  }

  async #current(request: RunRequest): Promise<Status> {
    const context = this.#context;
    const seen = seenBy(context).get(request.id);
    if (!seen || seen.status.state === 'running' || !(await this.#agreesWith(seen.status))) {
      return statusOf(context, request);
    }
    if (Date.now() < seen.trustedUntil) return seen.status;

    // One approval can replace another and leave the index as it was. This call needs no worker.
    const execution = await executionOf(context, request);
    const version =
      execution && isOpen(execution) ? `${execution.runId}/${execution.historyLength}` : undefined;
    if (version && version === seen.version) {
      seen.trustedUntil = trustFromNow();
      return seen.status;
    }
    const status = await statusOf(context, request);
    const fresh = seenBy(context).get(request.id);
    if (fresh?.status === status) fresh.version = version;
    return status;
  }

  async #agreesWith(status: Status): Promise<boolean> {
    const [indexed, marks] = (await this.#list().catch(() => undefined)) ?? [];
    const run = indexed?.get(status.id);
    const pending = pendingIds(status);
    const marked = marks?.get(status.id) ?? [];
    const sameMarks =
      marked.length === pending.length && pending.every((id) => marked.includes(id));
    return run?.state === status.state && run.pending === pending.length && sameMarks;
  }

  #list() {
    return (this.#listings ??= Promise.all([openRuns(this.#context), readMarks(this.#context)]));
  }
}
