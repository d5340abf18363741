import { text } from 'node:stream/consumers';
import type { z } from 'zod';
import type { Approval } from '../model/approval.ts';
import { kindOfId } from '../model/ids.ts';
import type { Environments } from '../model/environments.ts';
import type { OrphanReport } from '../model/orphans.ts';
import type { Plan, StepProgress } from '../model/plan.ts';
import type { Receipt } from '../model/receipt.ts';
import type { CsvTable, Report, ReportQuery } from '../model/report/report.ts';
import type { Hold, RunEvent, Teardown } from '../model/run.ts';
import type { HoldSpec, Spec } from '../model/spec.ts';
import type { StuckReport } from '../model/stuck/report.ts';
import type { Extension, Sweep } from '../model/sweep/sweep.ts';
import { parseEventFrames } from './event-frames.ts';
import { Problem } from './problem.ts';
import type * as Api from './schemas.ts';
import { isPassing, open, readJson, Unreachable, type Call, type Endpoint } from './transport.ts';

export type Run = Teardown | Hold | Api.RestoreWithReport;

export interface ClientOptions extends Endpoint {
  /** Finds the server again after a call has failed, which is then sent once more. */
  relocate?: () => Promise<Endpoint>;
}

const PLAN_TIMEOUT_MS = 11 * 60_000;
const STREAM_TIMEOUT_MS = 60_000;

/** A typed client for the REST API. Its calls throw Problem or Unreachable. */
export class UnwindClient {
  #endpoint: Endpoint;
  readonly #relocate: ClientOptions['relocate'];

  constructor({ relocate, ...endpoint }: ClientOptions) {
    this.#endpoint = endpoint;
    this.#relocate = relocate;
  }

  me = () => this.#get<Api.Caller>('/v1/me');
  clusters = () => this.#get<Api.Clusters>('/v1/clusters');
  approvals = () => this.#get<Api.PendingApprovals>('/v1/approvals');

  makePlan = (body: z.input<typeof Spec>) =>
    this.#json<Plan>({ method: 'POST', path: '/v1/plans', body, timeoutMs: PLAN_TIMEOUT_MS });
  /** Takes a plan's id, or a teardown's. */
  plan = (id: string) => this.#get<Plan>(`/v1/plans/${encodeURIComponent(id)}`);

  tearDown = (spec: z.input<typeof Spec>) => this.#post<Teardown>('/v1/teardowns', spec);
  hold = (spec: z.input<typeof HoldSpec>) => this.#post<Hold>('/v1/holds', spec);

  /** A teardown, a hold or a restore. */
  run = (id: string) => this.#get<Run>(pathOf(id));
  steps = (id: string) => this.#get<{ items: StepProgress }>(`${pathOf(id)}/steps`);
  receipt = (id: string) => this.#get<Receipt>(`${pathOf(id, 'teardown')}/receipt`);
  cancel = (id: string) => this.#post<Teardown>(`${pathOf(id, 'teardown')}/cancel`);
  cancelIfRunning = (cluster: string, name: string) =>
    this.#post<Api.Cancellation>(`${environmentPath(cluster, name)}/cancel`);
  restore = (id: string) => this.#post<Api.RestoreWithReport>(`${pathOf(id, 'teardown')}/restore`);
  release = (id: string) => this.#json<Hold>({ method: 'DELETE', path: pathOf(id, 'hold') });
  decide = (id: string, approvalId: string, body: Api.DecisionBody) =>
    this.#post<Approval>(`${pathOf(id)}/approvals/${encodeURIComponent(approvalId)}`, body);

  decideMany = (body: Api.DecisionsBody) =>
    this.#json<Api.Decisions>({
      method: 'POST',
      path: '/v1/decisions',
      body,
      timeoutMs: PLAN_TIMEOUT_MS,
    });

  list(kind: 'teardown' | 'hold' | 'restore', query: Partial<Api.ListQuery> = {}) {
    return this.#get<Api.Page<Run>>(`/v1/${kind}s${searchOf(query)}`);
  }

  sweeps = (query: { limit?: number; after?: string } = {}) =>
    this.#get<Api.Page<Sweep>>(`/v1/sweeps${searchOf(query)}`);
  sweep = (id: string) => this.#get<Sweep>(`/v1/sweeps/${encodeURIComponent(id)}`);
  startSweep = (body: object) => this.#post<Sweep>('/v1/sweeps', body);
  extend = (cluster: string, name: string, body: { by: string }) =>
    this.#post<Extension>(`${environmentPath(cluster, name)}/extend`, body);

  orphans(query: { cluster?: string; account?: string }) {
    const path = `/v1/orphans${searchOf(query)}`;
    return this.#json<OrphanReport>({ method: 'GET', path, timeoutMs: PLAN_TIMEOUT_MS });
  }

  environments(query: { cluster?: string } = {}) {
    const path = `/v1/environments${searchOf(query)}`;
    return this.#json<Environments>({ method: 'GET', path, timeoutMs: PLAN_TIMEOUT_MS });
  }

  stuck(query: { cluster?: string } = {}) {
    const path = `/v1/stuck${searchOf(query)}`;
    return this.#json<StuckReport>({ method: 'GET', path, timeoutMs: PLAN_TIMEOUT_MS });
  }

  report(query: Partial<ReportQuery> = {}) {
    const path = `/v1/report${searchOf(query)}`;
    return this.#json<Report>({ method: 'GET', path, timeoutMs: PLAN_TIMEOUT_MS });
  }

  reportCsv(query: Partial<ReportQuery> & { table?: CsvTable } = {}): Promise<string> {
    const path = `/v1/report${searchOf({ ...query, format: 'csv' })}`;
    const call: Call = { method: 'GET', path, timeoutMs: PLAN_TIMEOUT_MS };
    return this.#retrying(async () => text(await open(this.#endpoint, call)));
  }

  async latestTeardown(cluster: string, name: string): Promise<Teardown | undefined> {
    try {
      return await this.#get(environmentPath(cluster, name));
    } catch (error) {
      if (error instanceof Problem && error.status === 404) return undefined;
      throw error;
    }
  }

  /**
   * A run's events after `seq`, as they arrive. An empty batch is a sign of life. It returns when
   * the run has ended, and throws Unreachable if the stream breaks off before that.
   */
  async *events(id: string, seq = 0): AsyncGenerator<RunEvent[]> {
    const headers = { 'last-event-id': String(seq) };
    const path = `${pathOf(id)}/events`;
    const call: Call = { method: 'GET', path, headers, timeoutMs: STREAM_TIMEOUT_MS };
    const reply = await this.#retrying(() => open(this.#endpoint, call));
    let unread = '';
    try {
      for await (const chunk of reply.setEncoding('utf8')) {
        const frames = parseEventFrames(unread + chunk);
        unread = frames.unread;
        yield frames.events;
        if (frames.ended) return;
      }
    } catch (cause) {
      throw new Unreachable(this.#endpoint.url, cause);
    }
    throw new Unreachable(this.#endpoint.url, 'it closed the connection');
  }

  #get<T>(path: string): Promise<T> {
    return this.#json({ method: 'GET', path });
  }

  #post<T>(path: string, body?: unknown): Promise<T> {
    return this.#json({ method: 'POST', path, body });
  }

  #json<T>(call: Call): Promise<T> {
    return this.#retrying(async () =>
      readJson(this.#endpoint.url, await open(this.#endpoint, call)),
    );
  }

  async #retrying<T>(send: () => Promise<T>): Promise<T> {
    try {
      return await send();
    } catch (error) {
      // Sent again, a sweep or an extension would happen twice.
      const mayHaveHappened = error instanceof Problem && error.extensions.outcome === 'unknown';
      if (!this.#relocate || !isPassing(error) || mayHaveHappened) throw error;
      this.#endpoint = await this.#relocate();
      return send();
    }
  }
}

function pathOf(id: string, kind = kindOfId(id) ?? 'teardown'): string {
  return `/v1/${kind}s/${encodeURIComponent(id)}`;
}

function environmentPath(cluster: string, name: string): string {
  return `/v1/environments/${[cluster, name].map(encodeURIComponent).join('/')}`;
}

function searchOf(query: Record<string, string | number | undefined>): string {
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    if (value !== undefined) search.set(key, String(value));
  }
  return search.size > 0 ? `?${search.toString()}` : '';
}
