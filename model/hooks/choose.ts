// Which of the config's hooks a teardown runs. It is settled at planning, while the namespaces stand.
import type { Config } from '../config/config.ts';
import type { HookSettings } from '../config/hooks.ts';
import type { Environment } from '../planning/environment.ts';
import { configuredName } from '../policy.ts';
import { describe, type Resource } from '../resource.ts';
import { matchesSelector, parseSelector } from '../selector.ts';
import { clusterLabel, type Spec } from '../spec.ts';
import { membersOf, type Member } from '../stuck/group.ts';
import { matchesPattern } from '../text.ts';
import { hookTarget } from './hook.ts';
import { fillIn, type Placeholders } from './placeholders.ts';

/** What is stored of a hook. Its definition, which may hold secrets, stays in the config. */
export interface PlannedHook {
  name: string;
  when: HookSettings['when'];
  /** It needs a namespace or its labels, so a later teardown is told if this one does not finish it. */
  remembered?: boolean;
  /** In a teardown that adopts several namespaces, the one that it runs for. */
  environment?: string;
}

export function targetOfHook({ name, environment }: Pick<PlannedHook, 'name' | 'environment'>) {
  return hookTarget('Hook', name, environment ? `${environment}/${name}` : name, environment);
}

export function isAmong(hooks: PlannedHook[] = [], { name, environment }: PlannedHook): boolean {
  return hooks.some((hook) => hook.name === name && hook.environment === environment);
}

export function placeholdersOf(config: Config, { name, cluster }: Spec): Placeholders {
  const configured = typeof cluster === 'string' ? cluster : configuredName(config, cluster);
  return { name, cluster: configured ?? clusterLabel(cluster) };
}

/** The hooks that the request alone does not rule out. */
export function candidateHooks(config: Config, spec: Spec): HookSettings[] {
  if (spec.orphans) return [];
  const { name, cluster } = placeholdersOf(config, spec);
  return config.hooks.filter(
    ({ when, match = '*', clusters = ['*'], selector }) =>
      matchesPattern(name, match) &&
      clusters.some((pattern) => matchesPattern(cluster, pattern)) &&
      // A drain leaves the namespaces, and one namespace's labels do not describe a whole cluster.
      !(when === 'after' && spec.mode === 'drain') &&
      !(selector && spec.deleteCluster),
  );
}

/** `unfinished`: hooks that an earlier teardown, whose namespaces have gone, did not finish. */
export function chooseHooks(
  config: Config,
  env: Member,
  unfinished: string[] = [],
): { hooks: PlannedHook[]; leftOut: Resource[]; notChecked: string[] } {
  const hooks: PlannedHook[] = [];
  const leftOut = [];
  const notChecked = [];
  const { environment } = env;
  for (const hook of candidateHooks(config, env.spec)) {
    const { name, when, selector } = hook;
    const matchExpressions = selector ? parseSelector(selector) : [];
    const gone = env.namespaces.length === 0;
    const isJobInside = !!hook.job && runsInside(config, hook, env);
    const remembered = isJobInside || !!selector || undefined;
    if (gone && remembered && !unfinished.includes(name)) {
      const target = targetOfHook({ name, environment });
      const why = isJobInside
        ? 'in which its Job could run'
        : 'whose labels could match its selector';
      leftOut.push(target);
      notChecked.push(
        `${describe(target)} is left out, because the environment has no namespace ${why}.`,
      );
    } else if (
      gone ||
      env.namespaces.some(({ labels }) => matchesSelector(labels, { matchExpressions }))
    ) {
      hooks.push({ name, when, remembered, environment });
    }
  }
  return { hooks, leftOut, notChecked };
}

function runsInside(config: Config, hook: HookSettings, env: Member): boolean {
  if (env.spec.deleteCluster) return false;
  const namespace = jobNamespace(config, hook, env);
  return !namespace || env.scope.namespaces.some(({ name }) => name === namespace);
}

/** A line on each hook that the config or a label has brought in since planning. */
export function unplannedHooks(
  config: Config,
  env: Environment,
  planned: PlannedHook[] = [],
): string[] {
  if (config.hooks.length === 0) return [];
  return membersOf(env)
    .flatMap((member) => chooseHooks(config, member).hooks)
    .filter((hook) => !isAmong(planned, hook))
    .map(
      (hook) =>
        `${describe(targetOfHook(hook))} is left out, because it did not apply at planning.`,
    );
}

/** Where a hook's Job runs. Undefined if that would be the environment's namespace, and it has none. */
export function jobNamespace(
  config: Config,
  hook: HookSettings,
  { spec, scope, inventory }: Member,
): string | undefined {
  if (hook.namespace) return fillIn(hook.namespace, placeholdersOf(config, spec));
  if (hook.when === 'after' || spec.deleteCluster || holdsVariable(config, hook)) {
    const { ownNamespace = '' } = config;
    return inventory.find('Namespace', undefined, ownNamespace) ? ownNamespace : 'default';
  }
  const names = scope.namespaces.filter(({ uid }) => uid).map(({ name }) => name);
  return names.includes(spec.name) ? spec.name : names.sort()[0];
}

/** A `${VAR}` may be a secret, and whoever uses a namespace can read the Jobs in it. */
function holdsVariable({ hooks, source }: Config, hook: HookSettings): boolean {
  return !!source?.variables.some(
    ({ path }) =>
      path[0] === 'hooks' &&
      path[1] === hooks.indexOf(hook) &&
      (path[2] === 'env' || (path[2] === 'job' && path.at(-1) !== 'image')),
  );
}
