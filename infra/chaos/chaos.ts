import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { UnwindClient } from '../../api/client.ts';
import { messageOf } from '../../model/errors.ts';
import { startAws } from '../lab/aws/index.ts';
import { startFleet } from '../lab/fleet.ts';
import { startCluster } from '../lab/kubernetes.ts';
import { LAB_TOKENS } from '../lab/unwind.ts';
import { startFlakyProxy } from './flaky-proxy.ts';
import { generate } from './generator.ts';
import { ABANDONED, startControllers } from './lab.ts';
import { findViolations } from './oracle.ts';
import { play } from './player.ts';
import { randomFrom } from './random.ts';
import type { Scenario } from './scenario.ts';

export interface ChaosOptions {
  seed: string;
  runs: number;
  /** How many teardowns go through the same faults together. */
  together: number;
  /** How many processes are killed under each such group. */
  kills: number;
  /** Called after each group, with its results and the totals so far. */
  onGroup?: (results: RunResult[], report: ChaosReport) => void;
}

export interface RunResult {
  name: string;
  variations: string[];
  reaction: string;
  /** Absent when the teardown never ended. */
  ending?: string;
  approvals: string[];
  violations: string[];
}

export interface ChaosReport {
  endings: Record<string, number>;
  variations: Record<string, number>;
  approvals: Record<string, number>;
  faults: Record<string, number>;
  violations: string[];
}

/** The seed fixes the environments and the order of the kills. Timing is the machine's. */
export async function runChaos({
  seed,
  runs,
  together,
  kills,
  onGroup,
}: ChaosOptions): Promise<ChaosReport> {
  const report: ChaosReport = {
    endings: {},
    variations: {},
    approvals: {},
    faults: {},
    violations: [],
  };
  const count = (fault: string) => tally(report.faults, [fault]);
  const [cluster, aws] = await Promise.all([startCluster(), startAws()]);
  const lab = await startControllers(cluster, aws);
  const proxy = await startFlakyProxy(cluster, randomFrom(`${seed} proxy`), count);
  const fleet = await startFleet({
    accounts: { dev: aws.account },
    controllers: [{ name: 'gone-operator', finalizers: [ABANDONED] }],
    clusters: { preview: { kubeconfig: proxy.kubeconfig, context: 'lab', ...lab.site.settings } },
  });
  const client = (token: string) => new UnwindClient({ url: fleet.url, token });
  const people = { requester: client(LAB_TOKENS.requester), approver: client(LAB_TOKENS.approver) };
  // The lab's own changes are not retried, so they take turns with restarts of the API server.
  const whileClusterIsUp = pLimit(1);

  const injectFaults = async (group: number) => {
    const random = randomFrom(`${seed} kills ${group}`);
    for (let kill = 0; kill < kills; kill++) {
      const fault = random.pick(['throttling', 'server-error', 'lost-reply'] as const);
      aws.inject({ action: /^(Delete|Change)/, with: fault });
      count(`AWS ${fault} armed`);
      await sleep(500 + random.below(4000));
      const victim = random.pick([...fleet.names, 'kube-apiserver'] as const);
      count(`${victim.replace(/ \d/, '')} killed`);
      await (victim === 'kube-apiserver'
        ? whileClusterIsUp(() => cluster.stopApiServer().then(() => cluster.startApiServer()))
        : fleet.kill(victim).then(() => fleet.start(victim)));
    }
  };

  const run = async (scenario: Scenario, faults: Promise<void>): Promise<RunResult> => {
    const { name, variations, reaction } = scenario;
    try {
      const played = await play(scenario, people, cluster.admin, whileClusterIsUp);
      await faults;
      const receipt = await people.requester.receipt(played.id);
      const violations = await findViolations(scenario, played, receipt, cluster);
      const approvals = receipt.approvals.map(({ kind }) => kind);
      return { name, variations, reaction, ending: receipt.state, approvals, violations };
    } catch (error) {
      return { name, variations, reaction, approvals: [], violations: [messageOf(error)] };
    }
  };

  try {
    for (let first = 0; first < runs; first += together) {
      const indexes = Array.from({ length: Math.min(together, runs - first) }, (_, n) => first + n);
      const scenarios = await Promise.all(
        indexes.map((index) => generate(index, randomFrom(`${seed} ${index}`), lab)),
      );
      const faults = injectFaults(first);
      const results = await Promise.all(scenarios.map((scenario) => run(scenario, faults)));
      await faults;
      for (const { name, ending, variations, approvals, violations } of results) {
        tally(report.endings, ending ? [ending] : []);
        tally(report.variations, variations);
        tally(report.approvals, approvals);
        report.violations.push(...violations.map((violation) => `${name}: ${violation}`));
      }
      onGroup?.(results, report);
    }
  } finally {
    await lab.stop();
    await fleet.stop();
    proxy.stop();
    await Promise.all([cluster.stop(), aws.stop()]);
  }
  return report;
}

function tally(counts: Record<string, number>, keys: string[]): void {
  for (const key of keys) counts[key] = (counts[key] ?? 0) + 1;
}
