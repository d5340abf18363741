import type { CloudFinding, Volume } from '../cloud/findings.ts';
import type { Environment } from '../planning/environment.ts';
import type { TaskPlan } from '../planning/planner.ts';
import { explained, identify, type Resource } from '../resource.ts';
import { CLUSTER_GONE_CAUSE } from './approvals.ts';
import type { JournalEntry, Ledger } from './ledger.ts';

export interface Observation {
  env: Environment;
  plan: TaskPlan;
  findings: CloudFinding[];
  /** The uids of cloud resources that exist, whether or not they have a finding. */
  listed: string[];
  volumes: Volume[];
  /** The cluster is only taken to be gone, so the absence of its objects proves nothing. */
  assumed: boolean;
}

/** What a look adds to the ledger, or undefined when it shows nothing new. */
export function journalChanges(
  observation: Observation,
  ledger: Ledger,
  at: number,
): JournalEntry | undefined {
  const { env, plan, findings, volumes, assumed } = observation;
  const inCloud = plan.tasks.filter(
    ({ work, action }) => work.type === 'cloud' && action === 'delete',
  );
  const toDelete = [
    ...plan.toDelete,
    ...inCloud.flatMap(({ target, contents = [] }) => [target, ...contents]),
  ];
  const found = new Set(
    findings
      .flatMap(({ resource, contents = [] }) => [resource, ...contents])
      .map(({ uid }) => uid),
  );
  // With a namespace replaced, the cloud is no longer searched for it.
  const searchedAll =
    env.scope.namespaces.every(({ name }) => env.names.has(name)) || env.spec.deleteCluster;
  const listed = new Set(observation.listed);
  const disowned = [...ledger.seen.values()]
    .filter(({ uid }) => listed.has(uid) && !found.has(uid) && !ledger.gone.has(uid))
    .map((resource) =>
      explained(resource, 'It was changed meanwhile, and is no longer tied to the environment.'),
    );
  const isGone = (resource: Resource) =>
    resource.system === 'kubernetes'
      ? !assumed && !env.inventory.get(resource.uid) && !env.inventory.mightHide(resource)
      : !found.has(resource.uid) &&
        !listed.has(resource.uid) &&
        (searchedAll || !!ledger.acts.get(`delete:${resource.uid}`)?.successes);

  const transient = new Set(plan.tasks.filter(({ needs }) => needs?.transient).map(({ id }) => id));
  const entry = {
    seen: toDelete.filter(({ uid }) => !ledger.seen.has(uid) || ledger.gone.has(uid)).map(identify),
    gone: [...ledger.seen.values()]
      .filter((resource) => !ledger.gone.has(resource.uid) && isGone(resource))
      .map(({ uid }) => uid),
    spared: [...plan.kept, ...disowned].filter(
      ({ uid }) => !ledger.spared.has(uid) && !env.hasUid(uid),
    ),
    caveats: plan.caveats.filter((caveat) => !ledger.caveats.has(caveat)),
    findings: findings.filter((finding) =>
      isNews(finding, ledger.findings.get(finding.resource.uid)),
    ),
    volumes: volumes.filter(
      ({ uid, decision, claim }) =>
        env.names.has(claim?.namespace ?? '') && ledger.volumes.get(uid)?.decision !== decision,
    ),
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
