// Variations that bring Helm, the team's hooks and the guard into play, each with its own checks.
import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { Manifest } from '../lab/kube-admin.ts';
import { deployment, manifest, namespace, rbac, secret } from '../lab/manifests.ts';
import { startOperator } from '../lab/operator.ts';
import { eventually, tool } from '../lab/process.ts';
import { HOOK_JOB_IMAGE, HOOKS_LABEL } from './hooks.ts';
import type { ChaosLab } from './lab.ts';
import type { Part, Variation } from './scenario.ts';

const CHART = join(import.meta.dirname, '../lab/demo/chart');
const CHART_IMAGE = 'example.com/shop';
const OWN_FINALIZER = 'own.example.com/cleanup';

export const FEATURES: Record<string, Variation> = {
  async 'a Helm release'(scenario, { developer, pods }) {
    const { name, neighbour } = scenario;
    const env = { KUBECONFIG: developer.kubeconfig, HOME: dirname(developer.kubeconfig) };
    const release: Part[] = [];
    for (const home of [name, neighbour]) {
      await promisify(execFile)(tool('helm'), ['install', 'shop', CHART, '-n', home], { env });
      for (const object of [
        secret(`${home}/sh.helm.release.v1.shop.v1`),
        manifest('v1', 'ServiceAccount', `${home}/web`),
        deployment(`${home}/web`),
        rbac('ClusterRole', `${home}-shop`, {}),
        rbac('ClusterRoleBinding', `${home}-shop`, {}),
      ])
        release.push(await scenario.track(object, scenario.usual(home)));
    }
    let missed: string[] | undefined;
    pods.listen(name, CHART_IMAGE, async () => void (missed ??= await which(release, false)));
    scenario.checks.push(async (completed) => [
      completed && !missed && "The chart's pre-delete hook never ran",
      ...(missed ?? []).map((label) => `${label} went before the chart's pre-delete hook`),
    ]);
  },

  async 'an operator under the guard'(scenario, lab) {
    const { name, neighbour } = scenario;
    const { cluster, gadget } = lab;
    async function install(home: string) {
      const options = { path: `${home}/gadgets`, kinds: [gadget], finalizer: OWN_FINALIZER };
      const operator = await startOperator(cluster, options);
      lab.operators.push(operator);
      await scenario.track(operator.deployment, scenario.usual(home));
      const metadata = { finalizers: [OWN_FINALIZER] };
      await scenario.create(gadget(`${home}/item`, { metadata }), scenario.usual(home));
      return operator;
    }
    const [ours, theirs] = await Promise.all([install(name), install(neighbour)]);
    await theirs.stop();
    scenario.operators.push(ours);
    const guarded = await isGuarded(ours.deployment, lab);
    scenario.checks.push(async (completed) => [
      !guarded && "The guard would have let the environment's operator be deleted first",
      !(await isGuarded(theirs.deployment, lab)) && "The neighbour's operator is not guarded",
      completed && ours.cleaned.length === 0 && 'The Gadget went without its operator',
    ]);
  },

  async "the team's hooks"(scenario, { cluster: { admin }, hooks, pods }) {
    // A hook does not run for an environment whose namespace stays.
    if (scenario.retains) return false;
    const { name, neighbour, parts } = scenario;
    for (const home of [name, neighbour])
      await admin.patch(namespace(home), { metadata: { labels: { [HOOKS_LABEL]: 'true' } } });
    const faults: string[] = [];
    hooks.listen(name, async (when) => {
      const due = parts.filter(({ outcome }) => outcome === 'deleted');
      const wrong = await which(due, when === 'after');
      const how = when === 'after' ? 'was still there' : 'had gone';
      faults.push(...wrong.map((label) => `${label} ${how} when the ${when} hook ran`));
    });
    let jobRan = false;
    pods.listen(name, HOOK_JOB_IMAGE, async () => void (jobRan = true));
    const ran = (home: string) => ({
      before: hooks.wasCalled(home, 'before'),
      command: hooks.commandRan(home),
      after: hooks.wasCalled(home, 'after'),
    });
    scenario.checks.push(async (completed) => [
      ...faults,
      Object.values(ran(neighbour)).includes(true) && 'A hook ran for the neighbour',
      ...Object.entries({ ...ran(name), Job: jobRan }).map(
        ([hook, done]) => completed && !done && `It completed, and the ${hook} hook never ran`,
      ),
    ]);
    return true;
  },
};

/** The labels of those that exist, or of those that do not. The API server may be restarting. */
function which(parts: Part[], exist: boolean): Promise<string[]> {
  return eventually('the state of the environment', async () => {
    const there = await Promise.all(parts.map((part) => part.exists()));
    return parts.filter((_, at) => there[at] === exist).map(({ label }) => label);
  });
}

/** Whether the guard refuses a developer's delete. A guard that has just started may need a moment. */
function isGuarded({ metadata }: Manifest, { developer }: ChaosLab): Promise<boolean> {
  const path = `/apis/apps/v1/namespaces/${metadata.namespace}/deployments/${metadata.name}`;
  const isRefused = () =>
    developer.admin.request('DELETE', `${path}?dryRun=All`).then(
      () => false,
      (error: Error) => error.message.includes('guard.unwind.invalid'),
    );
  return eventually('a refusal', isRefused, 30_000).catch(() => false);
}
