// Statuses for lists. Temporal's index has no history length for an open workflow, so a change in
// a waiting run is told from its indexed state and count of approvals, and from the approval index.
import { hasEnded } from '../../model/run-state.ts';
import type { RunRequest } from '../../model/run.ts';
import type { ApiContext } from './context.ts';
import { statusCache } from './cache.ts';
import { openRuns, type Indexed } from './open.ts';
import { pendingIds, readApprovalIndex, freshFromNow, removeSettled } from './approval-index.ts';
import { statusOf, type Status } from './status.ts';
import { executionOf, isOpen } from './workflow.ts';

/** The open runs, as one request sees them. Its two listings are made at most once, when needed. */
export class CachedStatuses {
  readonly #context: ApiContext;
  #listings: Promise<[Map<string, Indexed>, Map<string, string[]>]> | undefined;

  constructor(context: ApiContext) {
    this.#context = context;
  }

  /** The ids of the runs that may have a pending approval. */
  async asking(): Promise<Set<string>> {
    const [indexed, approvalIndex] = await this.#list();
    const ids = [...indexed].filter(([, { pending }]) => pending > 0).map(([id]) => id);
    return new Set([...ids, ...approvalIndex.keys()]);
  }

  async statusOf(request: RunRequest): Promise<Status> {
    const context = this.#context;
    const known = statusCache(context).get(request.id)?.status;
    const status = known && hasEnded(known.state) ? known : await this.#current(request);
    const [, approvalIndex] = (await this.#listings?.catch(() => undefined)) ?? [];
    await removeSettled(context, status, approvalIndex?.get(request.id) ?? []);
    return status;
  }

  async #current(request: RunRequest): Promise<Status> {
    const context = this.#context;
    const cached = statusCache(context).get(request.id);
    if (!cached || cached.status.state === 'running' || !(await this.#agreesWith(cached.status))) {
      return statusOf(context, request);
    }
    if (Date.now() < cached.freshUntil) return cached.status;

    // One approval can replace another and leave the index as it was. This call needs no worker.
    const execution = await executionOf(context, request);
    const version =
      execution && isOpen(execution) ? `${execution.runId}/${execution.historyLength}` : undefined;
    if (version && version === cached.version) {
      cached.freshUntil = freshFromNow();
      return cached.status;
    }
    const status = await statusOf(context, request);
    const fresh = statusCache(context).get(request.id);
    if (fresh?.status === status) fresh.version = version;
    return status;
  }

  async #agreesWith(status: Status): Promise<boolean> {
    const [indexed, approvalIndex] = (await this.#list().catch(() => undefined)) ?? [];
    const run = indexed?.get(status.id);
    const pending = pendingIds(status);
    const entries = approvalIndex?.get(status.id) ?? [];
    const sameApprovals =
      entries.length === pending.length && pending.every((id) => entries.includes(id));
    return run?.state === status.state && run.pending === pending.length && sameApprovals;
  }

  #list() {
    return (this.#listings ??= Promise.all([
      openRuns(this.#context),
      readApprovalIndex(this.#context),
    ]));
  }
}
