import type { Diagnosis } from '../approval.ts';
import { formatDuration } from '../duration.ts';
import type { Inventory } from '../kubernetes/inventory.ts';
import { conditionsOf, type KubeObject } from '../kubernetes/object.ts';
import { accountOf, ailmentOf } from '../kubernetes/workloads.ts';
import { describe } from '../resource.ts';
import { shorten } from '../text.ts';
import type { Controllers, Identity } from './identify.ts';

/** Who holds this finalizer on this object, and why it has not let go. */
export function diagnose(
  controllers: Controllers,
  object: KubeObject,
  finalizer: string,
): Diagnosis {
  const identity = controllers.identify(object, finalizer);
  const { entry, workloads, permitted = [], manager, leases, idleGrants } = identity;
  const idleAccount = idleGrants[0]?.account.split('/')[1];
  const controller =
    entry?.name ?? (permitted[0] ?? workloads[0])?.name ?? manager ?? idleAccount ?? 'unknown';
  const lastError = lastErrorOf(object, controllers.inventory);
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
  return {
    controller,
    ...judge(identity, controller, object, lastError),
    evidence: evidence.slice(0, 10),
    lastError,
  };
}

function judge(
  identity: Identity,
  name: string,
  object: KubeObject,
  lastError: string | undefined,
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
  if (healthy ?? leading) {
    return lastError
      ? { status: 'failing', summary: `${name} is running, but failing.` }
      : { status: 'alive', summary: `${name} is running, and has reported no error.` };
  }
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
  if (entry) return { status: 'missing', summary: `${name} is not installed.` };
  if (identity.idleGrants.length > 0 && !identity.anyonePermitted) {
    return {
      status: 'missing',
      summary: `${name} is missing: its RBAC is still there, but nothing that may update ${object.plural} runs in the cluster.`,
    };
  }
  const summary = identity.manager
    ? `The state of "${name}", which added the finalizer, is unknown: no workload or Lease of that name exists.`
    : 'Its controller is unknown: no catalogue entry, workload, RBAC rule or Lease points to one.';
  return { status: 'unknown', summary };
}

const BAD_WHEN_TRUE = /fail|error|degraded|stalled|blocked/i;

/** A webhook's refusal of the update, else the latest warning, else the latest bad condition. */
function lastErrorOf(object: KubeObject, inventory: Inventory): string | undefined {
  const reply = inventory.webhookReplies.find(({ uid }) => uid === object.uid);
  const condition = conditionsOf(object)
    .filter(
      ({ type, status, message }) =>
        message && status === (BAD_WHEN_TRUE.test(type) ? 'True' : 'False'),
    )
    .toSorted((a, b) => (a.lastTransitionTime ?? '').localeCompare(b.lastTransitionTime ?? ''))
    .at(-1);
  const quoted = [reply?.message ?? inventory.warnings.get(object.uid), condition?.message]
    .filter((text) => typeof text === 'string')
    .map((text) => shorten(text, 500));
  return [...new Set(quoted)].join(' | ') || undefined;
}
