// Turns a planned hook and its definition in the config into something that can be run.
import type { Config } from '../config/config.ts';
import type { HookSettings, HttpCall, JobSpec } from '../config/hooks.ts';
import { milliseconds } from '../duration.ts';
import type { Environment } from '../planning/environment.ts';
import { isRetained } from '../planning/evidence/keep-settings.ts';
import { namespaceRefusal } from '../policy.ts';
import { jobNamespace, placeholdersOf, type PlannedHook } from './choose.ts';
import { hookTarget, type Hook } from './hook.ts';
import { mask } from './masking.ts';
import { fillIn, fillInValues } from './placeholders.ts';
import { secretsOf } from './secrets.ts';

type Variables = Record<string, string>;
export type CommandRun = { type: 'command'; command: string[]; env: Variables };
export type JobRun = { type: 'job'; namespace: string; spec: JobSpec; env: Variables };
export type HttpRun = { type: 'http' } & HttpCall;
export type ConfiguredRun = CommandRun | JobRun | HttpRun;
export type ConfiguredHook = Hook & Pick<PlannedHook, 'when'>;

export function configuredHook(
  config: Config,
  { name, when }: PlannedHook,
  env: Environment,
): ConfiguredHook {
  const target = hookTarget('Hook', name, name);
  const settings = config.hooks.find((hook) => hook.name === name);
  if (!settings) {
    const reason = 'It was in the config when the teardown was planned.';
    const cannotRun = "It is no longer in the worker's config.";
    return { target, when, reason, retries: 0, timeoutMs: 0, cannotRun };
  }
  const run = runOf(config, settings, env);
  return {
    target,
    when,
    reason: mask(describeRun(run), secretsOf(config)),
    retries: settings.retries,
    timeoutMs: milliseconds(settings.timeout),
    cannotRun: whyNameIsUnsafe(env) ?? (run.type === 'job' ? whyNoJob(run, when, env) : undefined),
    run,
  };
}

function runOf(config: Config, hook: HookSettings, env: Environment): ConfiguredRun {
  const { command = [], job, http } = hook;
  const values = placeholdersOf(config, env.spec);
  if (http) {
    const url = fillIn(http.url, values, encodeURIComponent);
    return { type: 'http', ...fillInValues(http, values), url };
  }
  const variables = fillInValues(hook.env, values);
  if (!job) return { type: 'command', command: fillInValues(command, values), env: variables };
  const namespace = jobNamespace(config, hook, env) ?? env.spec.name;
  return { type: 'job', namespace, spec: fillInValues(job, values), env: variables };
}

/** Every viewer can read a plan, so it shows no arguments and no path, where a secret may be. */
function describeRun(run: ConfiguredRun): string {
  if (run.type === 'command') return `It runs the command ${run.command[0]} on the worker.`;
  if (run.type === 'job') return `It runs a Job in the namespace ${run.namespace}.`;
  return `It sends a ${run.method} request to ${URL.parse(run.url)?.host}.`;
}

/** A hook knows the environment only by its name, which the request chose. */
function whyNameIsUnsafe(env: Environment): string | undefined {
  const { spec, inventory, policy, scope } = env;
  if (spec.deleteCluster) return undefined;
  const retained = env.namespaces.find(isRetained);
  if (retained)
    return `The namespace ${retained.name} is to be kept, and may still need what it removes.`;
  if (scope.namespaces.some(({ name }) => name === spec.name)) return undefined;
  const acts = `It would act on the name ${spec.name}`;
  const refusal = namespaceRefusal(spec.name, policy.config, policy.cluster);
  if (refusal) return `${acts}, and ${refusal}`;
  const namesake = inventory.find('Namespace', undefined, spec.name);
  return namesake && !env.has(namesake)
    ? `${acts}, and the namespace of that name is not part of this teardown.`
    : undefined;
}

function whyNoJob({ namespace }: JobRun, when: string, env: Environment): string | undefined {
  if (!env.policy.server || (when === 'after' && env.spec.deleteCluster))
    return 'It is a Job, and the cluster is gone by the time that it is due.';
  const found = env.inventory.find('Namespace', undefined, namespace);
  const where = `Its Job needs the namespace ${namespace}`;
  if (!found) return `${where}, which does not exist.`;
  if (found.deletedAt) return `${where}, which is being deleted and takes no new objects.`;
  return when === 'after' && env.has(found) ? `${where}, which is gone by then.` : undefined;
}
