import { setTimeout as sleep } from 'node:timers/promises';
import { UnwindClient } from '../../api/client.ts';
import { messageOf } from '../../model/errors.ts';
import { startAws } from '../lab/aws/index.ts';
import { startFleet } from '../lab/fleet.ts';
import { startCluster } from '../lab/kubernetes.ts';
import { defineKind, namespace } from '../lab/manifests.ts';
import { startOperator } from '../lab/operator.ts';
import { LAB_TOKENS } from '../lab/unwind.ts';
import { startFlakyProxy } from './flaky-proxy.ts';
import { randomFrom } from './random.ts';
import { ABANDONED, build, check, play, SERVED, type Lab } from './scenario.ts';

export interface ChaosOptions {
  seed: string;
  runs: number;
  /** How many teardowns go through the same faults together. */
  together: number;
  /** How many processes are killed under each such group. */
  kills: number;
  onProgress?: (line: string) => void;
}

export interface ChaosReport {
  endings: Record<string, number>;
  faults: Record<string, number>;
  violations: string[];
}

/** The seed fixes the environments and the order of the kills. Timing is the machine's. */
export async function runChaos({
  seed,
  runs,
  together,
  kills,
  onProgress,
}: ChaosOptions): Promise<ChaosReport> {
  const report: ChaosReport = { endings: {}, faults: {}, violations: [] };
  const count = (fault: string, n = 1) =>
    void (report.faults[fault] = (report.faults[fault] ?? 0) + n);
  const [cluster, aws] = await Promise.all([startCluster(), startAws()]);
  const site = await aws.site('preview');
  const widget = await defineKind(cluster.admin, 'Widget', 'chaos.example.com');
  await cluster.admin.create(namespace('operators'));
  const operator = await startOperator(cluster, {
    path: 'operators/widgets',
    kinds: [widget],
    finalizer: SERVED,
    clusterWide: true,
  });
  const proxy = await startFlakyProxy(cluster, randomFrom(`${seed} proxy`), count);
  const fleet = await startFleet({
    accounts: { dev: aws.account },
    controllers: [{ name: 'gone-operator', finalizers: [ABANDONED] }],
    clusters: { preview: { kubeconfig: proxy.kubeconfig, context: 'lab', ...site.settings } },
  });
  const client = (token: string) => new UnwindClient({ url: fleet.url, token });
  const lab: Lab = {
    cluster,
    site,
    widget,
    requester: client(LAB_TOKENS.requester),
    approver: client(LAB_TOKENS.approver),
  };

  const wreak = async (group: number) => {
    const random = randomFrom(`${seed} kills ${group}`);
    for (let kill = 0; kill < kills; kill++) {
      const fault = random.pick(['throttling', 'server-error', 'lost-reply'] as const);
      aws.inject({ action: /^(Delete|Change)/, with: fault });
      count(`AWS ${fault} armed`);
      await sleep(500 + random.below(4000));
      const victim = random.pick([...fleet.names, 'kube-apiserver'] as const);
      count(`${victim.replace(/ \d/, '')} killed`);
      await (victim === 'kube-apiserver'
        ? cluster.stopApiServer().then(() => cluster.startApiServer())
        : fleet.kill(victim).then(() => fleet.start(victim)));
    }
  };

  try {
    for (let first = 0; first < runs; first += together) {
      const names = Array.from(
        { length: Math.min(together, runs - first) },
        (_, n) => `run-${first + n}-pr-1`,
      );
      const scenarios = await Promise.all(
        names.map((name) => build(name, randomFrom(`${seed} ${name}`), lab)),
      );
      const [played] = await Promise.all([
        Promise.allSettled(scenarios.map((scenario) => play(scenario, lab))),
        wreak(first),
      ]);
      for (const [n, scenario] of scenarios.entries()) {
        try {
          const outcome = played[n];
          if (outcome?.status !== 'fulfilled') throw outcome?.reason;
          const ending = await check(scenario, outcome.value, lab);
          report.endings[ending] = (report.endings[ending] ?? 0) + 1;
        } catch (error) {
          report.violations.push(`${scenario.name}: ${messageOf(error)}`);
          onProgress?.(`${scenario.name}: ${messageOf(error)}`);
        }
      }
      onProgress?.(
        `${first + names.length} of ${runs} runs, ${report.violations.length} violations`,
      );
    }
  } finally {
    await operator.stop();
    await fleet.stop();
    proxy.stop();
    await Promise.all([cluster.stop(), aws.stop()]);
  }
  return report;
}
