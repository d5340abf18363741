// Since when each open run has been running, or asking. Only its workflow knows, so it is asked
// when the index shows a change and seldom otherwise: a waiting run should cost next to nothing.
import type { WorkflowExecutionInfo } from '@temporalio/client';
import pLimit from 'p-limit';
import { questionDoc } from '../../activities/archive/documents.ts';
import { requestInMemo } from '../../activities/archive/requests.ts';
import type { RunStatus } from '../../model/run.ts';
import { STATUS_QUERY } from '../../workflows/contract.ts';
import type { ApiContext } from '../runs/context.ts';

const RECHECK_MS = 10 * 60_000;
const BUDGET_MS = 3000;
const AT_ONCE = 8;

export interface OpenRun {
  id: string;
  execution: Pick<WorkflowExecutionInfo, 'workflowId' | 'memo'>;
  cluster: string;
  state: string;
  pending: number;
  /** Of the current execution, which is later than the request once it has continued as new. */
  startedAt: number;
}

interface Since {
  runningSince: number;
  askingSince?: number;
}

export class Waits {
  readonly #context: ApiContext;
  #known = new Map<string, Since & { indexed: string; until: number }>();

  constructor(context: ApiContext) {
    this.#context = context;
  }

  async of(runs: OpenRun[]): Promise<(OpenRun & Since)[]> {
    const open = new Set(runs.map(({ id }) => id));
    this.#known = new Map([...this.#known].filter(([id]) => open.has(id)));
    const deadline = Date.now() + BUDGET_MS;
    return pLimit(AT_ONCE).map(runs, async (run) => {
      const indexed = `${run.state} ${run.pending}`;
      const known = this.#known.get(run.id);
      const current = known?.indexed === indexed ? known : undefined;
      if (current && current.until > Date.now()) return { ...run, ...current };
      const since = await this.#ask(run, deadline).catch(() => undefined);
      if (since) this.#known.set(run.id, { ...since, indexed, until: Date.now() + RECHECK_MS });
      // With no worker to answer, the request's age errs toward an alert.
      const start = requestedAt(run);
      const assumed = { runningSince: start, askingSince: run.pending > 0 ? start : undefined };
      return { ...run, ...(since ?? current ?? assumed) };
    });
  }

  async #ask(run: OpenRun, deadline: number): Promise<Since | undefined> {
    if (Date.now() >= deadline) return undefined;
    const { temporal, archive } = this.#context;
    const handle = temporal.workflow.getHandle(run.execution.workflowId);
    const status = await temporal.withDeadline(deadline, () =>
      handle.query<RunStatus>(STATUS_QUERY),
    );
    if (status.id !== run.id) return undefined;
    const decided = status.approvals.flatMap(({ decision }) => decision?.at ?? []).map(Date.parse);
    const first = status.approvals.find(({ state }) => state === 'pending');
    const question = first && (await archive.read(questionDoc(run.id, first.id)));
    return {
      runningSince: Math.max(requestedAt(run), ...decided),
      askingSince: question && Date.parse(question.askedAt),
    };
  }
}

function requestedAt({ execution, startedAt }: OpenRun): number {
  return Date.parse(requestInMemo(execution)?.requestedAt ?? '') || startedAt;
}
