// Turns a planned hook and its definition in the config into something that can be run.
import type { Config } from '../config/config.ts';
import type { HookSettings, HttpCall, JobSpec } from '../config/hooks.ts';
import { milliseconds } from '../duration.ts';
import { NamespaceName, PlainName } from '../fields.ts';
import type { Environment } from '../planning/environment.ts';
import { isRetained } from '../planning/evidence/keep-settings.ts';
import { namespaceRefusal } from '../policy.ts';
import { memberOf, type Member } from '../stuck/group.ts';
import {
  candidateHooks,
  jobNamespace,
  placeholdersOf,
  targetOfHook,
  type PlannedHook,
} from './choose.ts';
import type { Hook } from './hook.ts';
import { mask } from './masking.ts';
import { fillIn, fillInValues, placeholdersIn, type Placeholders } from './placeholders.ts';
import { secretsOf } from './secrets.ts';

type Variables = Record<string, string>;
export type CommandRun = { type: 'command'; command: string[]; env: Variables };
export type JobRun = { type: 'job'; namespace: string; spec: JobSpec; env: Variables };
export type HttpRun = { type: 'http' } & HttpCall;
export type ConfiguredRun = CommandRun | JobRun | HttpRun;
export type ConfiguredHook = Hook & Pick<PlannedHook, 'when'>;

export function configuredHook(
  config: Config,
  { name, when, environment }: PlannedHook,
  whole: Environment,
): ConfiguredHook {
  const env = memberOf(whole, environment);
  const target = targetOfHook({ name, environment });
  const settings = candidateHooks(config, env.spec).find((hook) => hook.name === name);
  if (!settings) {
    const reason = 'It applied when the teardown was planned.';
    const cannotRun = "The worker's config no longer has it for this environment.";
    return { target, when, environment, reason, retries: 0, timeoutMs: 0, cannotRun };
  }
  const run = runOf(config, settings, env);
  return {
    target,
    when,
    environment,
    reason: mask(describeRun(run), secretsOf(config)) + lateness(when, env),
    retries: settings.retries,
    timeoutMs: milliseconds(settings.timeout),
    cannotRun:
      whyNameIsUnsafe(env) ??
      (settings.http && whyHostIsUnsafe(settings.http, placeholdersOf(config, env.spec))) ??
      (run.type === 'job' ? whyNoJob(run, when, env) : undefined),
    run,
  };
}

function runOf(config: Config, hook: HookSettings, env: Member): ConfiguredRun {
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
  return `It sends a ${run.method} request to ${URL.parse(run.url)?.host ?? 'its URL'}.`;
}

/** Somebody else's deletion can have passed the hook's moment. */
function lateness(when: string, { namespaces, spec }: Member): string {
  if (when === 'after' || spec.deleteCluster) return '';
  if (namespaces.length === 0) return ' The environment has no namespace left.';
  const going = namespaces.find(({ deletedAt }) => deletedAt);
  return going ? ` The namespace ${going.name} is already being deleted.` : '';
}

/** A hook knows the environment only by its name, which the request chose. */
function whyNameIsUnsafe(env: Member): string | undefined {
  const { spec, inventory, policy, scope } = env;
  // The API has checked it, but anyone who can write to Temporal can start a workflow.
  if (!PlainName.safeParse(spec.name).success)
    return "The environment's name has characters that a command could misread.";
  if (spec.deleteCluster) return undefined;
  const retained = env.namespaces.find(isRetained);
  if (retained)
    return `The namespace ${retained.name} is to be kept, and may still need what it removes.`;
  // To a database or a DNS server, PR-1 is pr-1.
  const name = spec.name.toLowerCase();
  if (scope.namespaces.some((namespace) => namespace.name === name)) return undefined;
  const acts = `It would act on the name ${spec.name}`;
  const refusal = namespaceRefusal(name, policy.config, policy.cluster);
  if (refusal) return `${acts}, and ${refusal}`;
  const namesake = inventory.find('Namespace', undefined, name);
  return namesake && !env.has(namesake)
    ? `${acts}, and the namespace ${name} is not part of this teardown.`
    : undefined;
}

/** With `http://cleanup.{{name}}/`, the name `example.com` would send the headers to a stranger. */
function whyHostIsUnsafe({ url }: HttpCall, values: Placeholders): string | undefined {
  const [, host = ''] = /^[^/]*\/\/([^/?#]*)/.exec(url) ?? [];
  const unsafe = placeholdersIn(host)
    .map((key) => values[key])
    .find((value) => !NamespaceName.safeParse(value.toLowerCase()).success);
  return unsafe && `Its URL would have ${unsafe} in its host, and that is not one DNS label.`;
}

function whyNoJob({ namespace }: JobRun, when: string, env: Member): string | undefined {
  if (!env.policy.server || (when === 'after' && env.spec.deleteCluster))
    return 'It is a Job, and the cluster is gone by the time that it is due.';
  const found = env.inventory.find('Namespace', undefined, namespace);
  const where = `Its Job needs the namespace ${namespace}`;
  if (!found) return `${where}, which does not exist.`;
  if (found.deletedAt) return `${where}, which is being deleted and takes no new objects.`;
  return when === 'after' && env.has(found) ? `${where}, which is gone by then.` : undefined;
}
