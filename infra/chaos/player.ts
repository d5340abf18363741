// Requests a scenario's teardown, makes its changes midway, and answers its approvals.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { UnwindClient } from '../../api/client.ts';
import { Problem } from '../../api/problem.ts';
import { isPassing } from '../../api/transport.ts';
import type { Approval } from '../../model/approval.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { KubeAdmin } from '../lab/kube-admin.ts';
import { eventually, GaveUp } from '../lab/process.ts';
import type { Scenario } from './scenario.ts';

const TIMEOUT_MS = 10 * 60_000;

export interface People {
  requester: UnwindClient;
  approver: UnwindClient;
}

export interface Played {
  id: string;
  /** The approvals whose decision the API accepted, by id. */
  decided: Map<string, Approval>;
  cancelled: boolean;
}

/** Tries until there is an answer, as a pipeline would. So a lost reply means a repeated request. */
function insist<T>(what: string, call: () => Promise<T>): Promise<T> {
  const attempt = () =>
    call().then(
      (value) => ({ value }),
      (error: unknown) => {
        if (error instanceof Problem && !isPassing(error) && error.status < 500)
          throw new GaveUp(`${what}: ${error.message}`);
        return sleep(500, undefined);
      },
    );
  return eventually(what, attempt, TIMEOUT_MS).then(({ value }) => value);
}

export async function play(
  scenario: Scenario,
  { requester, approver }: People,
  admin: KubeAdmin,
  whileClusterIsUp: (change: () => Promise<void>) => Promise<void>,
): Promise<Played> {
  const { name, reaction, selector } = scenario;
  const spec = { name, namespaces: [name], selector, cluster: 'preview', finalizerTimeout: '1h' };
  const { id } = await insist('the request', () => requester.tearDown(spec));
  const played: Played = { id, decided: new Map(), cancelled: false };
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    const run = await insist('the status', () => requester.run(id));
    if (hasEnded(run.state)) return played;
    assert(Date.now() < deadline, `It hangs: ${run.message}`);
    for (const approval of run.approvals.filter(({ state }) => state === 'pending')) {
      assert(!played.decided.has(approval.id), 'A decision was lost');
      for (const change of scenario.midway.splice(0)) await whileClusterIsUp(change);
      await requireNotForcedYet(approval, scenario, admin);
      played.cancelled = reaction === 'cancel';
      const accepted = await insist<unknown>('the decision', () =>
        (reaction === 'cancel'
          ? requester.cancel(id)
          : approver.decide(id, approval.id, { decision: reaction, reason: 'chaos' })
        ).catch((error: unknown) =>
          error instanceof Problem && error.status === 409
            ? undefined
            : Promise.reject(error as Error),
        ),
      );
      if (accepted && reaction !== 'cancel') played.decided.set(approval.id, approval);
    }
    await sleep(1000);
  }
}

async function requireNotForcedYet(
  { kind, targets }: Approval,
  { parts }: Scenario,
  admin: KubeAdmin,
) {
  for (const { id, label, needs, object } of parts) {
    if (!object || kind !== 'force-finalizer' || needs !== kind) continue;
    if (!targets.some(({ uid }) => uid === id)) continue;
    const now = await insist('a target', () => admin.get(object));
    const message = `${label} was forced before the decision`;
    assert.deepEqual(now?.metadata.finalizers, object.metadata.finalizers, message);
  }
}
