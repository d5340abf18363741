import type { Diagnosis } from '../approval.ts';
import { formatDuration } from '../duration.ts';
import type { Inventory } from '../kubernetes/inventory.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { accountOf, ailmentOf } from '../kubernetes/workloads.ts';
import { pausesOf, resumeCommand, type Pause } from '../operators/pauses.ts';
import { describe } from '../resource.ts';
import { listOf, shorten } from '../text.ts';
import type { Controllers, Identity } from './identify.ts';
import { reportedErrors } from './reported-errors.ts';

const MOST_PAUSES = 3;

/** Whose finalizer this is, and why it is still on the object. */
export function diagnose(
  controllers: Controllers,
  object: KubeObject,
  finalizer: string,
): Diagnosis {
  const { inventory } = controllers;
  const identity = controllers.identify(object, finalizer);
  const { entry, workloads, permitted = [], manager, leases, idleGrants } = identity;
  const idleAccount = idleGrants[0]?.account.split('/')[1];
  const controller =
    entry?.name ?? (permitted[0] ?? workloads[0])?.name ?? manager ?? idleAccount ?? 'unknown';
  const removal = answerToRemoval(object, finalizer, inventory);
  const { current, earlier } = reportedErrors(object, inventory);
  const errors = removal.error ? [shorten(removal.error, 500), ...current] : current;
  const lastError = [...new Set(errors)].join(' | ') || undefined;
  const pauses = pausesOf(object, inventory);
  const paused = describePauses(object, pauses);
  const evidence = [
    ...identity.evidence,
    ...leases.map(
      ({ lease, ageMs }) => `${describe(lease)} was last renewed ${formatDuration(ageMs)} ago.`,
    ),
    ...idleGrants.map(
      ({ binding, account }) =>
        `${describe(binding)} lets the ServiceAccount ${account} update ${object.plural}, and nothing runs as that account.`,
    ),
  ];
  const health = healthOf(identity, controller, object);
  const running = health.status === 'alive';
  const failing = running && !!lastError;
  const stopped = !!pauses[0]?.certain && (running || health.status === 'unknown');
  const quiet = `${controller} is running, and has reported no error${earlier ? ' since the deletion began' : ''}.`;
  const state = failing
    ? `${controller} is running, but failing.`
    : running && !paused
      ? quiet
      : health.summary;
  return {
    controller,
    status: stopped ? 'paused' : failing ? 'failing' : health.status,
    summary: [state, paused, removal.note].filter(Boolean).join(' '),
    evidence: [...evidence.slice(0, 9), ...(earlier ? [earlier] : [])],
    lastError,
    paused,
  };
}

/** The state of the controller itself, whatever it makes of this object. */
function healthOf(
  identity: Identity,
  name: string,
  object: KubeObject,
): Pick<Diagnosis, 'status' | 'summary'> {
  const { entry, workloads, permitted, leases } = identity;
  const leading = leases.some(({ fresh }) => fresh);
  const candidates = permitted?.length ? permitted : workloads;
  const healthy = candidates.find((workload) => !ailmentOf(workload));
  const [first] = candidates;

  if (first && !healthy && !leading) {
    return {
      status: 'unhealthy',
      summary: `${name} is unhealthy: ${describe(first)} ${ailmentOf(first)}.`,
    };
  }
  if (first && permitted?.length === 0) {
    const account = accountOf(healthy ?? first);
    return {
      status: 'no-permission',
      summary: `${name} is running, but RBAC does not give its ServiceAccount ${account} permission to update ${object.plural} here.`,
    };
  }
  if (healthy ?? leading) return { status: 'alive', summary: `${name} is running.` };
  if (!identity.complete) {
    return {
      status: 'unknown',
      summary: `The state of its controller (${name}) is unknown: workloads or Leases cannot be listed.`,
    };
  }
  if (entry?.external) {
    return leases.length > 0
      ? { status: 'unhealthy', summary: `${name} has stopped renewing its Lease.` }
      : {
          status: 'unknown',
          summary: `${name} can run outside the cluster, so its state is unknown.`,
        };
  }
  if (entry && !entry.namesVary) return { status: 'missing', summary: `${name} is not installed.` };
  if (identity.idleGrants.length > 0 && !identity.anyonePermitted) {
    return {
      status: 'missing',
      summary: `${name} is missing: its RBAC is still there, but nothing that may update ${object.plural} runs in the cluster.`,
    };
  }
  if (entry) {
    return {
      status: 'unknown',
      summary: `No workload of ${name} was found, but it may run under another name.`,
    };
  }
  const summary = identity.manager
    ? `The state of "${name}", which added the finalizer, is unknown: no workload or Lease of that name exists.`
    : 'Its controller is unknown: no catalogue entry, workload, RBAC rule or Lease points to one.';
  return { status: 'unknown', summary };
}

/** Says which setting pauses the object, and gives the command that resumes it. */
function describePauses(object: KubeObject, pauses: Pause[]): string | undefined {
  const shown = pauses.slice(0, MOST_PAUSES);
  const [first] = shown;
  if (!first) return undefined;
  const settings = listOf(
    shown.map(({ on, text }) => `${on === object ? 'it' : describe(on)} has ${text}`),
  );
  const commands = shown.map((pause) => `\`${resumeCommand(pause)}\``).join(' and ');
  return first.certain
    ? `${describe(object)} is paused, because ${settings}. To resume it, run ${commands}.`
    : `${describe(object)} may be paused, because ${settings}. If that is the cause, resume it with ${commands}.`;
}

/** What a dry run of the finalizer's removal showed. Before that is due, a webhook's probe must do. */
function answerToRemoval(object: KubeObject, finalizer: string, inventory: Inventory) {
  const result = inventory.dryRuns.find(
    (each) => each.object.uid === object.uid && each.finalizer === finalizer,
  );
  if (!result)
    return { error: inventory.webhookReplies.find(({ uid }) => uid === object.uid)?.message };
  const { outcome, message } = result;
  if (outcome !== 'rejected') return { error: outcome === 'dead-webhook' ? message : undefined };
  const note =
    'A dry run of removing the finalizer was rejected, and the same rejection would block forcing it.';
  return { error: message, note };
}
