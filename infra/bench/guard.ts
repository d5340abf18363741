// How quickly the guard answers, in a cluster whose objects keep changing. See docs/guard.md.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import pLimit from 'p-limit';
import { prepareGuard, reviewOfDeleting, startGuardAlone } from '../lab/guard.ts';
import type { Manifest } from '../lab/kube-admin.ts';
import { startCluster } from '../lab/kubernetes.ts';
import { defineKind, deployment, manifest, namespace, rbac } from '../lab/manifests.ts';
import { createAll, peakMemoryMiB, seconds } from './measure.ts';

const { values } = parseArgs({
  options: {
    namespaces: { type: 'string', default: '300' },
    operators: { type: 'string', default: '20' },
    objects: { type: 'string', default: '5000' },
    reviews: { type: 'string', default: '3000' },
  },
});
process.on('SIGINT', () => process.exit(130));

const TARGET_MS = 20;
const CHANGE_EVERY_MS = 50;
const times = (count: string) => Array.from({ length: Number(count) }, (_, n) => n);
const pick = <T>(items: T[], n: number) => items[n % items.length] as T;

/** A workload with no pods, its ServiceAccount, and a role that lets it update one resource. */
function partsOf(home: string, roleKind: string, group: string, resource: string): Manifest[] {
  const rolePath = roleKind === 'Role' ? `${home}/${home}` : home;
  const workload = deployment(`${home}/main`, undefined, { serviceAccountName: 'main' });
  return [
    { ...workload, spec: { ...(workload.spec as object), replicas: 0 } },
    manifest('v1', 'ServiceAccount', `${home}/main`),
    rbac(roleKind, rolePath, {
      rules: [{ apiGroups: [group], resources: [resource], verbs: ['list', 'watch', 'patch'] }],
    }),
    rbac(`${roleKind}Binding`, rolePath, {
      roleRef: { kind: roleKind, name: home },
      subjects: [{ kind: 'ServiceAccount', namespace: home, name: 'main' }],
    }),
  ];
}

const cluster = await startCluster();
const { admin } = cluster;
const tenants = times(values.namespaces).map((n) => namespace(`pr-${n}`));
const homes = times(values.operators).map((n) => namespace(`operator-${n}`));
const kinds = await Promise.all(
  homes.map(({ metadata }) => defineKind(admin, 'Widget', `${metadata.name}.example.com`)),
);
const apps = tenants.flatMap(({ metadata }) => partsOf(metadata.name, 'Role', '', 'configmaps'));
const operators = kinds.flatMap(({ group }, n) =>
  partsOf(`operator-${n}`, 'ClusterRole', group, 'widgets'),
);
const objects = times(values.objects).map((n) => {
  const kind = pick(kinds, n);
  const home = pick(tenants, Math.floor(n / kinds.length)).metadata.name;
  return kind(`${home}/widget-${n}`, { metadata: { finalizers: [`${kind.group}/cleanup`] } });
});
await createAll(admin, [...tenants, ...homes]);
await createAll(admin, [...apps, ...operators, ...objects]);

const guard = await prepareGuard();
let pid = 0;
const startUp = await seconds(async () => ({ pid } = await startGuardAlone(guard, cluster)));

const inUse = [...operators, ...homes, ...kinds.map(({ crd }) => crd)];
const unused = [...apps, ...tenants];
let changing = true;
const changes = (async () => {
  for (let n = 0; changing; n++) {
    const labels = { change: `${n}` };
    await admin.patch(pick(n % 2 ? objects : [...operators, ...apps], n), { metadata: { labels } });
    await sleep(CHANGE_EVERY_MS);
  }
})();

/** In milliseconds, as the caller sees it. A quick answer that is wrong does not count. */
async function review(target: Manifest, allowed: boolean): Promise<number> {
  const request = JSON.stringify(reviewOfDeleting(target));
  const start = performance.now();
  const { body } = await guard.call('/validate', request);
  const ms = performance.now() - start;
  const { response } = JSON.parse(body) as { response: { allowed: boolean; warnings?: string[] } };
  if (response.allowed !== allowed || (allowed && response.warnings))
    throw new Error(`Wrong answer for ${target.kind} ${target.metadata.name}: ${body}`);
  return ms;
}

async function report(what: string, atOnce: number, one: (n: number) => Promise<number>) {
  const sorted = (await pLimit(atOnce).map(times(values.reviews), one)).sort((a, b) => a - b);
  const percentile = (p: number) => sorted[Math.ceil((sorted.length * p) / 100) - 1] ?? NaN;
  const cells = [50, 99, 100].map((p) => `${percentile(p).toFixed(1)} ms`);
  console.log(`| ${what} | ${atOnce} | ${cells.join(' | ')} |`);
  return percentile(99);
}

const refused = (n: number) => review(pick(inUse, n), false);
const allowed = (n: number) => review(pick(unused, n), true);
console.log('| Reviews | At once | Median | 99th percentile | Slowest |\n|---|---|---|---|---|');
const slowest = Math.max(
  await report('Refused', 1, refused),
  await report('Allowed', 1, allowed),
  await report('Half and half', 4, (n) => (n % 2 ? refused : allowed)(Math.floor(n / 2))),
);
changing = false;
await changes;
console.log(`\nReady after ${startUp.toFixed(1)} s. Peak memory: ${peakMemoryMiB(pid)} MiB.`);
if (slowest >= TARGET_MS) console.error(`A 99th percentile is not under ${TARGET_MS} ms.`);
process.exit(slowest < TARGET_MS ? 0 : 1);
