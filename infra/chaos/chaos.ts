// One batch: a fresh lab, environments beside neighbours, their teardowns under faults, and the oracle.
import pLimit from 'p-limit';
import { UnwindClient } from '../../api/client.ts';
import { startFleet } from '../lab/fleet.ts';
import { prepareGuard, startGuardAlone } from '../lab/guard.ts';
import { FIXTURES } from '../lab/providers/index.ts';
import { LAB_TOKENS } from '../lab/unwind.ts';
import { killProcesses, spoilCloudWrites } from './faults.ts';
import { startFlakyProxy } from './flaky-proxy.ts';
import { generate, type Focus } from './generator.ts';
import { ABANDONED, startLab, WATCHED_LABEL, type ChaosLab } from './lab.ts';
import { findViolations } from './oracle.ts';
import { play, type People, type Played } from './player.ts';
import { randomFrom } from './random.ts';
import { tally, type Batch, type Counts, type RunResult } from './results.ts';
import type { Scenario } from './scenario.ts';

export interface BatchOptions {
  seed: string;
  /** The number of its first teardown among all of this seed. */
  first: number;
  runs: number;
  /** How many teardowns run at once. */
  together: number;
  kills: number;
  providers?: string[];
  /** A teardown that takes longer counts as hanging. */
  timeoutMs?: number;
  focus?: Focus;
}

/** The seed fixes the environments and the order of the kills. Timing is the machine's. */
export async function runBatch(options: BatchOptions): Promise<Batch> {
  const { seed, first, runs, providers = Object.keys(FIXTURES), timeoutMs = 600_000 } = options;
  const startedAt = Date.now();
  const random = (purpose: string | number) => randomFrom(`${seed} ${first} ${purpose}`);
  const [faults, kills]: [Counts, Counts] = [{}, {}];
  const countFault = (fault: string) => tally(faults, [fault]);

  await using stack = new AsyncDisposableStack();
  const stopLater = <T extends { stop(): unknown }>(part: T) =>
    stack.adopt(part, async () => {
      await part.stop();
    });
  const lab = stopLater(await startLab(providers));
  const { cluster } = lab;
  const proxy = stopLater(await startFlakyProxy(cluster, random('proxy'), countFault));
  // Clusters that share a control plane would each adopt every namespace, so only one is watched.
  const watched = random('watch').pick(lab.sites);
  const webhook = await prepareGuard();
  let guard = await startGuardAlone(webhook, cluster);
  stack.defer(() => guard.stop());
  await webhook.register(cluster.admin);
  const env = Object.fromEntries(
    Object.values(lab.fixtures).flatMap((it) => Object.entries(it.env)),
  );
  const fleet = stopLater(await startFleet(configOf(lab, proxy.kubeconfig, watched.name), env));
  const client = (token: string) => new UnwindClient({ url: fleet.url, token });
  const people = { requester: client(LAB_TOKENS.requester), approver: client(LAB_TOKENS.approver) };

  const scenarios = await pLimit(8).map(
    Array.from({ length: runs }, (_, n) => first + n),
    (index) => generate(index, randomFrom(`${seed} ${index}`), lab, watched, options.focus),
  );

  // The lab's own changes are not retried, so they take turns with restarts of the API server.
  const whileClusterIsUp = pLimit(1);
  const restarts = fleet.names.map(
    (name) => [name, () => fleet.kill(name).then(() => fleet.start(name))] as const,
  );
  const victims = {
    ...Object.fromEntries(restarts),
    'kube-apiserver': () =>
      whileClusterIsUp(() => cluster.stopApiServer().then(() => cluster.startApiServer())),
    async guard() {
      await guard.stop();
      guard = await startGuardAlone(webhook, cluster);
    },
  };
  let ended = 0;
  const stopSpoiling = spoilCloudWrites(lab.fixtures, random('cloud'), countFault);
  const [outcomes] = await Promise.all([
    pLimit(options.together).map(scenarios, async (scenario) => ({
      scenario,
      played: await play(scenario, { ...people, lab, whileClusterIsUp, timeoutMs }).finally(
        () => ended++,
      ),
    })),
    killProcesses({
      victims,
      kills: options.kills,
      progress: () => ended / runs,
      random: random('kills'),
      count: (victim) => tally(kills, [victim]),
    }),
  ]).finally(stopSpoiling);

  const writes = cluster.writesBy('unwind').filter(({ dryRun }) => !dryRun);
  const results = await pLimit(8).map(outcomes, ({ scenario, played }) =>
    judge(scenario, played, people, { cluster, writes }),
  );
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  return { version: 1, seed, first, seconds, kills, faults, results };
}

function configOf({ fixtures, sites, hooks }: ChaosLab, kubeconfig: string, watched: string) {
  const accounts = Object.entries(fixtures).map(([name, { account }]) => [name, account] as const);
  const clusters = sites.map(
    ({ name, settings }) => [name, { kubeconfig, context: 'lab', ...settings }] as const,
  );
  return {
    accounts: Object.fromEntries(accounts),
    clusters: Object.fromEntries(clusters),
    controllers: [{ name: 'gone-operator', finalizers: [ABANDONED] }],
    hooks: hooks.settings,
    watch: { clusters: [watched], selector: WATCHED_LABEL, after: '3s', finalizerTimeout: '1h' },
  };
}

async function judge(
  scenario: Scenario,
  played: Played,
  { requester }: People,
  world: Parameters<typeof findViolations>[3],
): Promise<RunResult> {
  const { name, variations, reaction, site } = scenario;
  const violations = [...played.violations];
  const receipt = await requester.receipt(played.id).catch((error: unknown) => {
    violations.push(`It has no receipt: ${String(error)}`);
  });
  if (receipt) violations.push(...(await findViolations(scenario, played, receipt, world)));
  const approvals = receipt?.approvals.map(({ kind }) => kind) ?? [];
  const ending = receipt?.state ?? 'never ended';
  const result = { name, provider: site.name, variations, reaction, ending, approvals, violations };
  // The lab is about to go, and with it all else that could explain a violation.
  return violations.length === 0 ? result : { ...result, messages: played.messages, receipt };
}
