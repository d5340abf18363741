import {
  CLOUD_USER_TYPES,
  findNearMatches,
  toCloudUser,
  type NearMatch,
} from '../../model/cloud/near-matches.ts';
import { Refused } from '../../model/errors.ts';
import type { Ledger } from '../../model/execution/ledger.ts';
import {
  noLongerOwned,
  trackedInCloud,
  type Observation,
} from '../../model/execution/observation.ts';
import type { ObservedSummary } from '../../model/execution/receipt.ts';
import { EXPOSURE_TYPES } from '../../model/kubernetes/exposures.ts';
import { Inventory } from '../../model/kubernetes/inventory.ts';
import { toVolume } from '../../model/kubernetes/volumes.ts';
import { cloudScopeOf, uncheckedDisks } from '../../model/planning/cloud.ts';
import { Environment } from '../../model/planning/environment.ts';
import { decideKept, type Kept } from '../../model/planning/keeping.ts';
import { buildPlan, type TaskPlan } from '../../model/planning/planner.ts';
import { resolveScope } from '../../model/planning/scope.ts';
import { unboundClaims } from '../../model/planning/unbound-claims.ts';
import { immediateRefusals, settingsFor } from '../../model/policy.ts';
import type { Explained } from '../../model/resource.ts';
import { clusterLabel, type Spec } from '../../model/spec.ts';
import type { CloudSurvey } from '../providers/provider.ts';
import type { ActivityContext } from '../dependencies.ts';
import { refusalsForHolds } from '../hold/lifted.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { probeWrites } from '../kubernetes/write-probes.ts';
import { listCluster } from '../kubernetes/list-cluster.ts';
import type { PlannedUids } from './documents.ts';
import { findOtherPublishers } from './other-publishers.ts';
import { reach, type Reach } from './reach.ts';

/** The cluster and the cloud as they are now, and what is still to do about them. */
export interface ObservedState extends Observation {
  plannedUids: PlannedUids;
  /** Absent when the cluster is gone or going. */
  api?: KubeApi;
  cloud: CloudSurvey;
  summary: ObservedSummary;
}

export interface ObserveOptions {
  ledger: Ledger;
  plannedUids?: PlannedUids;
  assumeGone?: boolean;
  /** Also finds dead webhooks and rejected writes, by dry runs. */
  probe?: boolean;
}

export async function observe(
  context: ActivityContext,
  spec: Spec,
  options: ObserveOptions,
): Promise<ObservedState> {
  const { config, clouds, signal } = context;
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
  const policy = { config, cluster: settings, server: live?.api.server };
  const nothing = new Inventory([], Date.now());
  const env = live
    ? await listCluster(live.api, spec, policy, options.plannedUids?.scope)
    : new Environment(
        spec,
        options.plannedUids?.scope ?? resolveScope(spec, nothing),
        nothing,
        policy,
      );
  if (live && options.probe) await probeWrites(live.api, env);
  if (settings.cloud ?? settings.dns) requireExposures(env);

  const plannedUids = options.plannedUids ?? {
    scope: env.scope,
    cluster: live?.identity,
    managed: reached.managed,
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
  let survey = await cloud.survey(scope, signal);
  const keptUids = new Set([...kept.keys()].map(({ uid }) => uid));
  const others =
    live &&
    (await findOtherPublishers(
      live.api,
      survey,
      ({ uid, namespace = '' }) =>
        keptUids.has(uid) || !(env.hasUid(uid) || env.names.has(namespace) || spec.deleteCluster),
    ));
  if (others?.exposures.length)
    survey = await cloud.survey(
      { ...scope, exposures: [...scope.exposures, ...others.exposures] },
      signal,
    );
  const plan = buildPlan(env, kept, survey.findings, ledger.deletions);
  plan.refusals.push(...(await refusalsForHolds(context, env)));
  plan.caveats.push(...(others?.notChecked ?? []));
  plan.nearMatches = nearMatchesOf(env, kept, survey, ledger);
  plan.caveats.push(...plan.nearMatches.map(({ message }) => message));
  const gone =
    reached.state === 'confirmed' || reached.state === 'assumed' ? reached.state : undefined;
  return {
    env,
    plan,
    plannedUids,
    api: live?.api,
    cloud: survey,
    findings: survey.findings,
    alive: survey.alive,
    absent: survey.absent,
    volumes: scope.volumes,
    assumed: reached.state === 'assumed' || reached.state === 'deleting',
    summary: {
      cluster: {
        name: clusterLabel(spec.cluster),
        uid: plannedUids.cluster?.uid,
        server: plannedUids.managed?.server ?? plannedUids.cluster?.server,
        cloudId: plannedUids.managed?.cloudId,
        gone,
      },
      kept: [
        ...plan.kept,
        ...keptEarlier(ledger, plan).filter(({ uid }) => !survey.absent.has(uid)),
        ...noLongerOwned(survey, ledger).filter(({ uid }) => !ledger.spared.has(uid)),
      ],
      recreated: env.recreated,
      notChecked: [
        ...plan.notChecked,
        ...ledger.caveats.union(new Set(plan.caveats)),
        ...survey.notChecked,
        ...uncheckedDisks(env, scope.volumes),
        ...blindSpots(reached, spec, plannedUids),
      ],
      refusals: plan.refusals,
    },
  };
}

function nearMatchesOf(
  env: Environment,
  kept: Kept,
  { listings, findings }: CloudSurvey,
  ledger: Ledger,
): NearMatch[] {
  if (listings.length === 0) return [];
  const objects = env.inventory.ofType(...CLOUD_USER_TYPES);
  const going = objects.filter(
    (object) =>
      env.has(object) && !kept.has(object) && toVolume(object, true)?.decision !== 'stays',
  );
  const uids = new Set(going.map(({ uid }) => uid));
  const search = {
    users: objects.map(toCloudUser),
    inScope: ({ uid }: { uid: string }) => uids.has(uid),
    // Later, an object may be absent because it was deleted, along with what told it from another's.
    namespaces: ledger.seen.size === 0 && !env.spec.deleteCluster ? [...env.names] : [],
    findings: [...ledger.findings.values(), ...findings],
  };
  return listings.flatMap((listing) => findNearMatches(listing, search));
}

/** What stays outside the environment drops out of sight once the thing that tied it to us is gone. */
function keptEarlier(ledger: Ledger, { kept, tasks }: TaskPlan): Explained[] {
  const current = new Set([...kept, ...tasks.map(({ target }) => target)].map(({ uid }) => uid));
  return [...ledger.spared.values()].filter(
    ({ uid }) => !current.has(uid) && !ledger.gone.has(uid),
  );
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
