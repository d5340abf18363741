import { milliseconds } from '../../model/duration.ts';
import { BadInput } from '../../model/errors.ts';
import { toObject, type Manifest } from '../../model/kubernetes/object.ts';
import { settingsFor } from '../../model/policy.ts';
import { clusterLabel } from '../../model/spec.ts';
import { named, type ExpiryCandidate, type SweepTarget } from '../../model/sweep/candidate.ts';
import {
  asIfClosed,
  changes,
  currentDeadline,
  mayHaveClosed,
  withExpiry,
  withPullRequestExtension,
  patchBetween,
  postponed,
} from '../../model/sweep/extension.ts';
import { rulesFor } from '../../model/sweep/evaluate.ts';
import type { Extension } from '../../model/sweep/sweep.ts';
import { formatTime } from '../../model/sweep/values.ts';
import type { ExtendRequest } from '../../workflows/contract.ts';
import type { Postponement } from '../../workflows/activities.ts';
import type { ActivityContext } from '../dependencies.ts';
import { METADATA, NAMESPACES, objectPath } from '../kubernetes/paths.ts';
import { patchObject } from '../kubernetes/write.ts';
import { withPullRequest } from '../pull-requests/states.ts';
import { connect } from '../runs/connect.ts';
import { readCandidate, namespaceCandidate } from './expiry-candidates.ts';

const ATTEMPTS = 5;

export async function planExtension(
  context: ActivityContext,
  { target, by }: ExtendRequest,
): Promise<Postponement> {
  const environment = await withPullRequest(context, await requireCandidate(context, target));
  const previous = currentDeadline(environment, rulesFor(target, context.config));
  const until = postponed(previous, environment.now, milliseconds(by));
  // While it is open, an extension must not keep the namespace past its closing.
  const outlastsPullRequest = mayHaveClosed(environment);
  return { target, identity: environment.identity, previous, until, outlastsPullRequest };
}

/** Writes the new expiry, and reads it back. One that is later already is left alone. */
export async function applyExtension(
  context: ActivityContext,
  postponement: Postponement,
): Promise<Extension> {
  const { target, identity, previous, until, outlastsPullRequest } = postponement;
  const deadlineOf = (environment: ExpiryCandidate) => {
    if (environment.identity !== identity)
      throw new BadInput(`The ${target.kind} ${target.name} was replaced meanwhile.`);
    return currentDeadline(
      outlastsPullRequest ? asIfClosed(environment) : environment,
      rulesFor(target, context.config),
    );
  };
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const environment = await requireCandidate(context, target);
    const deadline = deadlineOf(environment);
    if (deadline >= until)
      return { ...named(target), previous: formatTime(previous), expiresAt: formatTime(deadline) };
    if (target.kind === 'cluster') await tagCluster(context, environment, until);
    else await annotateNamespace(context, postponement, (fresh) => deadlineOf(fresh) < until);
  }
  throw new Error(`The new expiry of ${target.name} does not stay. Something else is writing it.`);
}

async function requireCandidate(
  context: ActivityContext,
  target: SweepTarget,
): Promise<ExpiryCandidate> {
  const environment = await readCandidate(context, target);
  if (environment) return environment;
  const where = target.kind === 'namespace' ? ` on ${clusterLabel(target.cluster)}` : '';
  const noun = target.kind === 'namespace' ? 'namespace' : 'managed cluster';
  throw new BadInput(`There is no ${noun} ${target.name}${where}.`);
}

async function tagCluster(
  { config, clouds, signal }: ActivityContext,
  environment: ExpiryCandidate,
  until: number,
) {
  const { cloud } = settingsFor(config, environment.cluster);
  if (!cloud) return;
  const { labels } = withExpiry(environment, until);
  const tags = changes(environment.labels, labels).map(
    ([key, value = '']) => [key, value] as const,
  );
  const { clusterName: name, resourceGroup } = cloud;
  const summary = {
    name,
    resourceGroup,
    createdAt: environment.createdAt,
    tags: environment.labels,
  };
  await (await clouds.account(cloud.account)).tagCluster(summary, Object.fromEntries(tags), signal);
}

/** The write holds only for the UID and the version that `stillWanted` saw. */
async function annotateNamespace(
  context: ActivityContext,
  { target: { cluster, name }, until, outlastsPullRequest }: Postponement,
  stillWanted: (fresh: ExpiryCandidate) => boolean,
) {
  const api = await connect(context, cluster);
  const raw = await api.call<Manifest>(objectPath({ ...NAMESPACES, name }), { accept: METADATA });
  const object = toObject(NAMESPACES, raw, false);
  const fresh = namespaceCandidate(cluster, object, api.now);
  if (!stillWanted(fresh)) return;
  // The object as read lacks the annotations that hold copies, which must not look removed.
  const before = {
    labels: raw.metadata.labels,
    annotations: raw.metadata.annotations && fresh.annotations,
  };
  const after = outlastsPullRequest
    ? withPullRequestExtension(fresh, rulesFor(fresh, context.config), until)
    : withExpiry(fresh, until);
  await patchObject(api, object, [
    { op: 'test', path: '/metadata/resourceVersion', value: object.resourceVersion },
    ...patchBetween(before, after),
  ]);
}
