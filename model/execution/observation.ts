import type { CloudFinding, Volume } from '../cloud/findings.ts';
import type { Environment } from '../planning/environment.ts';
import type { Agenda } from '../planning/planner.ts';
import { explained, identify, type Resource } from '../resource.ts';
import { CLUSTER_GONE_CAUSE } from './approvals.ts';
import type { JournalEntry, Ledger } from './ledger.ts';

export interface Sight {
  env: Environment;
  agenda: Agenda;
  findings: CloudFinding[];
  /** The uids of cloud resources that exist, whether or not they have a finding. */
  listed: string[];
  volumes: Volume[];
  /** The cluster is only taken to be gone, so the absence of its objects proves nothing. */
  assumed: boolean;
}

/** What a look adds to the ledger, or undefined when it shows nothing new. */
export function observe(sight: Sight, ledger: Ledger, at: number): JournalEntry | undefined {
  const { env, agenda, findings, volumes, assumed } = sight;
  const inCloud = agenda.tasks.filter(
    ({ work, action }) => work.type === 'cloud' && action === 'delete',
  );
  const doomed = [
    ...agenda.doomed,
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
  const listed = new Set(sight.listed);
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

  const patient = new Set(agenda.tasks.filter(({ needs }) => needs?.patient).map(({ id }) => id));
  const entry = {
    seen: doomed.filter(({ uid }) => !ledger.seen.has(uid) || ledger.gone.has(uid)).map(identify),
    gone: [...ledger.seen.values()]
      .filter((resource) => !ledger.gone.has(resource.uid) && isGone(resource))
      .map(({ uid }) => uid),
    spared: [...agenda.kept, ...disowned].filter(
      ({ uid }) => !ledger.spared.has(uid) && !env.hasUid(uid),
    ),
    caveats: agenda.caveats.filter((caveat) => !ledger.caveats.has(caveat)),
    findings: findings.filter((finding) =>
      isNews(finding, ledger.findings.get(finding.resource.uid)),
    ),
    volumes: volumes.filter(
      ({ uid, fate, claim }) =>
        env.names.has(claim?.namespace ?? '') && ledger.volumes.get(uid)?.fate !== fate,
    ),
    noticed: [...patient].filter((id) => !ledger.noticed.has(id)),
    passed: [...ledger.noticed.keys()].filter(
      (id) => !patient.has(id) && !(assumed && id === CLUSTER_GONE_CAUSE),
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
