// Requests a scenario's teardown, makes its changes midway, and answers its approvals.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { UnwindClient } from '../../api/client.ts';
import { Problem } from '../../api/problem.ts';
import { isPassing } from '../../api/transport.ts';
import type { Approval } from '../../model/approval.ts';
import { hasEnded } from '../../model/run-state.ts';
import { namespace } from '../lab/manifests.ts';
import { eventually, GaveUp } from '../lab/process.ts';
import type { ChaosLab } from './lab.ts';
import type { Scenario } from './scenario.ts';

const TIMEOUT_MS = 10 * 60_000;
const POLL_MS = 2500;

export interface People {
  requester: UnwindClient;
  approver: UnwindClient;
}

export interface Played {
  id: string;
  /** The approvals whose decision the API accepted, by id. */
  decided: Map<string, Approval>;
  cancelled: boolean;
  /** What its status said, in turn. */
  messages: string[];
  violations: string[];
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

interface Stage extends People {
  lab: ChaosLab;
  whileClusterIsUp: (change: () => Promise<void>) => Promise<void>;
  timeoutMs: number;
}

export async function play(scenario: Scenario, stage: Stage): Promise<Played> {
  const played: Played = {
    id: '',
    decided: new Map(),
    cancelled: false,
    messages: [],
    violations: [],
  };
  const deadline = Date.now() + stage.timeoutMs;
  try {
    played.id = await (scenario.watched ? awaitAdoption : request)(scenario, stage);
    await follow(scenario, played, stage, deadline);
    const { items } = await insist('the list', () =>
      stage.requester.list('teardown', { name: scenario.name }),
    );
    assert(items.length <= 1, `It had ${items.length} teardowns`);
  } catch (error) {
    played.violations.push(error instanceof Error ? error.message : String(error));
  }
  await Promise.all(scenario.operators.map((operator) => operator.stop()));
  return played;
}

async function request({ name, selector, site }: Scenario, { requester }: Stage) {
  const spec = { name, namespaces: [name], selector, cluster: site.name, finalizerTimeout: '1h' };
  return (await insist('the request', () => requester.tearDown(spec))).id;
}

async function awaitAdoption({ name, site }: Scenario, stage: Stage) {
  await stage.whileClusterIsUp(() => stage.lab.developer.admin.delete(namespace(name)));
  const adoption = () => sleep(POLL_MS).then(() => stage.requester.latestTeardown(site.name, name));
  const { id, requestedBy } = await eventually('the watch to adopt it', adoption, stage.timeoutMs);
  assert.equal(requestedBy, 'watch', `It was requested by ${requestedBy}, and not by the watch`);
  return id;
}

async function follow(scenario: Scenario, played: Played, stage: Stage, deadline: number) {
  const { requester, approver, whileClusterIsUp } = stage;
  const [{ reaction }, { id }] = [scenario, played];
  const seen = new Set<string>();
  for (;;) {
    await sleep(POLL_MS);
    const run = await insist('the status', () => requester.run(id));
    if (played.messages.at(-1) !== run.message) played.messages.push(run.message);
    if (hasEnded(run.state)) return;
    assert(Date.now() < deadline, `It hangs: ${run.message}`);
    for (const approval of run.approvals.filter(({ state }) => state === 'pending')) {
      assert(!played.decided.has(approval.id), 'A decision was lost');
      // A teardown that would go ahead without the answer gets the time to do so.
      if (!seen.has(approval.id) && seen.add(approval.id)) continue;
      for (const change of scenario.midway.splice(0)) await whileClusterIsUp(change);
      await requireNotForcedYet(approval, scenario);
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
  }
}

async function requireNotForcedYet({ kind, targets }: Approval, { parts, admin }: Scenario) {
  for (const { id, label, needs, object } of parts) {
    if (!object || kind !== 'force-finalizer' || needs !== kind) continue;
    if (!targets.some(({ uid }) => uid === id)) continue;
    const now = await insist('a target', () => admin.get(object));
    const message = `${label} was forced before the decision`;
    assert.deepEqual(now?.metadata.finalizers, object.metadata.finalizers, message);
  }
}
