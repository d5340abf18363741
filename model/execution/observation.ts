import type { CloudFinding, Volume } from '../cloud/findings.ts';
import { uidsIn } from '../cloud/scope.ts';
import type { Environment } from '../planning/environment.ts';
import type { TaskPlan } from '../planning/planner.ts';
import { explained, identify, type Explained, type Resource } from '../resource.ts';
import { CLUSTER_GONE_CAUSE } from './approvals.ts';
import type { JournalEntry, Ledger } from './ledger.ts';

export interface Observation {
  env: Environment;
  plan: TaskPlan;
  findings: CloudFinding[];
  /** The uids of tracked cloud resources that exist, and of those that their provider reported absent. */
  alive: Set<string>;
  absent: Set<string>;
  volumes: Volume[];
  /** The cluster is only taken to be gone, so the absence of its objects proves nothing. */
  assumed: boolean;
  /** The UIDs of workloads that a hold keeps at zero. */
  stoppedByHolds?: ReadonlySet<string>;
}

/** The cloud resources and DNS records that were planned or kept, and have not been seen gone. */
export function trackedInCloud({ seen, spared, gone }: Ledger): Resource[] {
  return [...new Map<string, Resource>([...spared, ...seen]).values()].filter(
    ({ system, uid }) => system !== 'kubernetes' && !gone.has(uid),
  );
}

/** What was to be deleted and still exists, though no rule finds it to be the environment's now. */
export function noLongerOwned(
  { findings, alive }: Pick<Observation, 'findings' | 'alive'>,
  ledger: Ledger,
): Explained[] {
  const found = new Set(findings.flatMap((it) => [...uidsIn(it), it.resource.cloudId]));
  const reason =
    'It still exists, but nothing ties it to the environment any longer: it was retagged, edited or moved during the teardown, or its namespace was replaced.';
  return [...ledger.seen.values()]
    .filter(({ uid, cloudId }) => alive.has(uid) && !found.has(uid) && !found.has(cloudId ?? uid))
    .map((resource) => ledger.spared.get(resource.uid) ?? explained(resource, reason));
}

/** What a listing adds to the ledger, or undefined when it shows nothing new. */
export function journalChanges(
  observation: Observation,
  ledger: Ledger,
  at: number,
): JournalEntry | undefined {
  const { env, plan, findings, volumes, assumed, absent } = observation;
  const inCloud = plan.tasks.filter(
    ({ work, action }) => work.type === 'cloud' && action === 'delete',
  );
  const toDelete = [
    ...plan.toDelete,
    ...inCloud.flatMap(({ target, contents = [] }) => [target, ...contents]),
  ];
  // Unwind would have kept these, but a controller has deleted them with their owners.
  const takenAlong = [...ledger.findings.values()]
    .filter(
      ({ decision, owners, resource }) =>
        decision === 'keep' &&
        owners.length > 0 &&
        absent.has(resource.uid) &&
        !ledger.seen.has(resource.uid),
    )
    .map(({ resource }) => resource);
  const isGone = (resource: Resource) =>
    resource.system === 'kubernetes'
      ? !assumed && !env.inventory.get(resource.uid) && !env.inventory.mightHide(resource)
      : absent.has(resource.uid);

  // A kept Deployment's pods come and go.
  const isReplaceable = (uid: string) =>
    env.hasUid(uid) && !!env.inventory.get(uid)?.owners.some(({ controller }) => controller);

  const transient = new Set(plan.tasks.filter(({ needs }) => needs?.transient).map(({ id }) => id));
  const entry = {
    seen: [...toDelete, ...takenAlong]
      .filter(({ uid }) => !ledger.seen.has(uid) || ledger.gone.has(uid) || ledger.spared.has(uid))
      .map(identify),
    gone: [...ledger.seen.values(), ...takenAlong]
      .filter((resource) => !ledger.gone.has(resource.uid) && isGone(resource))
      .map(({ uid }) => uid),
    spared: [...plan.kept, ...noLongerOwned(observation, ledger)].filter(
      ({ uid }) => !ledger.spared.has(uid) && !isReplaceable(uid),
    ),
    caveats: plan.caveats.filter((caveat) => !ledger.caveats.has(caveat)),
    findings: findings.filter((finding) =>
      isNews(finding, ledger.findings.get(finding.resource.uid)),
    ),
    volumes: volumes.filter(({ uid, decision, claim, unconfirmed }) => {
      const known = ledger.volumes.get(uid);
      const changed = known?.decision !== decision || known.unconfirmed !== unconfirmed;
      return changed && env.names.has(claim?.namespace ?? '');
    }),
    noticed: [...transient].filter((id) => !ledger.noticed.has(id)),
    passed: [...ledger.noticed.keys()].filter(
      (id) => !transient.has(id) && !(assumed && id === CLUSTER_GONE_CAUSE),
    ),
  };
  return Object.values(entry).some((list) => list.length > 0) ? { at, ...entry } : undefined;
}

function isNews(finding: CloudFinding, known: CloudFinding | undefined): boolean {
  // The ledger's memo also holds what attempts have added.
  const merged = {
    ...finding,
    memo: (known?.memo ?? finding.memo) && { ...known?.memo, ...finding.memo },
  };
  return JSON.stringify(merged) !== JSON.stringify(known);
}
