import type { CloudScope, DnsRecord } from '../../model/cloud/findings.ts';
import { Refused } from '../../model/errors.ts';
import type { Approvals } from '../../model/execution/approvals.ts';
import { historyOf } from '../../model/execution/history.ts';
import type { Ledger } from '../../model/execution/ledger.ts';
import { trackedInCloud, type Observation } from '../../model/execution/observation.ts';
import type { ObservedSummary } from '../../model/execution/receipt.ts';
import { unplannedHooks } from '../../model/hooks/choose.ts';
import { configuredHook } from '../../model/hooks/configured.ts';
import { EXPOSURE_TYPES } from '../../model/kubernetes/exposures.ts';
import { Inventory } from '../../model/kubernetes/inventory.ts';
import { cloudScopeOf } from '../../model/planning/cloud.ts';
import { Environment } from '../../model/planning/environment.ts';
import { decideKept, type Kept } from '../../model/planning/keeping.ts';
import { buildPlan } from '../../model/planning/planner.ts';
import { resolveScope } from '../../model/planning/scope.ts';
import { unboundClaims } from '../../model/planning/unbound-claims.ts';
import { immediateRefusals, settingsFor } from '../../model/policy.ts';
import { clusterLabel, type Spec } from '../../model/spec.ts';
import type { ActivityContext } from '../dependencies.ts';
import { effectsOfHolds } from '../hold/lifted.ts';
import { planHooks } from '../hooks/planned.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { listCluster } from '../kubernetes/list-cluster.ts';
import { probeWrites } from '../kubernetes/write-probes.ts';
import type { ObservedCloud } from '../providers/cloud.ts';
import { controllerIdentity } from './controller-identity.ts';
import type { PlannedUids } from './documents.ts';
import { confirmKept } from './kept.ts';
import { reach, type Reach } from './reach.ts';
import { observeCloud } from './observe-cloud.ts';

/** The cluster and the cloud as they are now, and what is still to do about them. */
export interface ObservedState extends Observation {
  plannedUids: PlannedUids;
  /** Absent when the cluster is gone or going. */
  api?: KubeApi;
  cloud: ObservedCloud;
  summary: ObservedSummary;
}

export interface ObserveOptions {
  ledger: Ledger;
  plannedUids?: PlannedUids;
  approvals?: Approvals;
  assumeGone?: boolean;
  /** Whatever is deployed after this is not deleted unasked. */
  requestedAt?: string;
  /** Also finds dead webhooks and rejected writes, by dry runs. */
  probe?: boolean;
  /** Used in place of reading the DNS zones. */
  zoneRecords?: DnsRecord[];
  /** Called once the cluster has been listed. */
  beforeCloud?: (scope: CloudScope, env: Environment, kept: Kept) => Promise<void>;
}

export async function observe(
  context: ActivityContext,
  spec: Spec,
  options: ObserveOptions,
): Promise<ObservedState> {
  const { archive, config, clouds, signal } = context;
  const { ledger, assumeGone = false } = options;
  // The API has checked these, but anyone who can write to Temporal can start a workflow.
  const [refusal] = immediateRefusals(config, spec);
  if (refusal) throw new Refused(refusal);

  const settings = settingsFor(config, spec.cluster);
  const cloud = await clouds.forCluster(settings);
  const reached = await reach(context, {
    spec,
    settings,
    cloud,
    plannedUids: options.plannedUids,
    assumeGone,
  });
  const live = reached.state === 'live' ? reached : undefined;
  const policy = {
    config,
    cluster: settings,
    server: live?.api.server,
    cloudId: reached.managed?.cloudId,
  };
  const history = historyOf(ledger, options.approvals);
  const nothing = new Inventory([], Date.now());
  const env = live
    ? await listCluster(live.api, spec, policy, {
        scope: options.plannedUids?.scope,
        history,
        requestedAt: options.requestedAt,
      })
    : new Environment(
        spec,
        options.plannedUids?.scope ?? resolveScope(spec, nothing),
        nothing,
        policy,
        history,
      );
  if (live && options.probe) await probeWrites(live.api, env);
  if (settings.cloud ?? settings.dns) requireExposures(env);

  const chosen = options.plannedUids ? undefined : await planHooks(context, env);
  const plannedUids = options.plannedUids ?? {
    scope: env.scope,
    cluster: live?.identity,
    managed: reached.managed,
    hooks: chosen?.hooks.length ? chosen.hooks : undefined,
    hooksLeftOut: chosen?.leftOut.length ? chosen.leftOut : undefined,
  };
  const kept = decideKept(env);
  const scope = cloudScopeOf(env, kept, {
    clusterCreatedAt: plannedUids.cluster?.createdAt,
    clusterGone: reached.state === 'confirmed',
    findings: [...ledger.findings.values()],
    volumes: [...ledger.volumes.values()],
  });
  scope.unboundClaims = unboundClaims(env, kept, scope.volumes, ledger.seen.values());
  scope.tracked = trackedInCloud(ledger);
  scope.identity =
    cloud.identitySource &&
    (await controllerIdentity(
      archive,
      cloud.identitySource,
      reached,
      plannedUids,
      scope.exposures,
    ));
  await options.beforeCloud?.(scope, env, kept);
  const sources = { env, kept, ledger, api: live?.api };
  const { observed, nearMatches, caveats } = await observeCloud(
    (it) => cloud.observe(it, signal, options.zoneRecords),
    scope,
    sources,
  );
  const hooks = plannedUids.hooks?.map((planned) => configuredHook(config, planned, env));
  const plan = buildPlan(env, kept, observed.findings, ledger.deletions, hooks);
  const holds = await effectsOfHolds(context, env);
  plan.refusals.push(...holds.refusals);
  plan.nearMatches = nearMatches;
  plan.caveats.push(
    ...caveats,
    ...(chosen?.notChecked ?? unplannedHooks(config, env, plannedUids.hooks)),
  );
  const confirmed = await confirmKept({
    ...sources,
    plan,
    cloud: observed,
    clusterGone: reached.state === 'confirmed',
  });
  const gone =
    reached.state === 'confirmed' || reached.state === 'assumed' ? reached.state : undefined;
  return {
    env,
    plan,
    plannedUids,
    api: live?.api,
    cloud: observed,
    findings: observed.findings,
    alive: observed.alive,
    absent: observed.absent,
    volumes: scope.volumes,
    stoppedByHolds: holds.stopped,
    assumed: reached.state === 'assumed' || reached.state === 'deleting',
    summary: {
      cluster: {
        name: clusterLabel(spec.cluster),
        uid: plannedUids.cluster?.uid,
        server: plannedUids.managed?.server ?? plannedUids.cluster?.server,
        cloudId: plannedUids.managed?.cloudId,
        gone,
      },
      kept: confirmed.kept,
      notKept: confirmed.notKept,
      recreated: env.recreated,
      notChecked: [
        ...plan.notChecked,
        ...ledger.caveats.union(new Set(plan.caveats)),
        ...observed.notChecked,
        ...confirmed.notChecked,
        ...blindSpots(reached, spec, plannedUids),
      ],
      refusals: plan.refusals,
    },
  };
}

function requireExposures({ inventory }: Environment): void {
  const gap = inventory.gaps.find(
    ({ what, cause }) => EXPOSURE_TYPES.includes(what) && cause === 'forbidden',
  );
  if (gap)
    throw new Refused(
      `Nobody can tell who else uses a load balancer or a DNS name: ${gap.message}`,
    );
}

function blindSpots({ state }: Reach, spec: Spec, plannedUids: PlannedUids): string[] {
  return [
    ...(state === 'assumed'
      ? ["The cluster's objects: it does not answer, and an approver said that it is gone."]
      : []),
    ...(spec.selector && !plannedUids.cluster
      ? [
          'The namespaces that the selector matched: the cluster was gone before they could be listed.',
        ]
      : []),
  ];
}
