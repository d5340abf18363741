import { LRUCache } from 'lru-cache';
import { isSwept, toEnvironment, type EnvironmentsRequest } from '../model/environments.ts';
import { isSystemNamespace } from '../model/policy.ts';
import { PULL_REQUEST_ANNOTATION } from '../model/pull-requests/link.ts';
import type { PullRequestState } from '../model/pull-requests/state.ts';
import type { ExpiryCandidate } from '../model/sweep/candidate.ts';
import { environmentsDoc } from './archive/documents.ts';
import type { ActivityContext } from './dependencies.ts';
import { withPullRequests } from './pull-requests/states.ts';
import { candidatesInAccount, candidatesOnCluster } from './sweep/expiry-candidates.ts';
import { teardownsCovering } from './teardown/scope-locks.ts';

/** An open page must not use up the code host's rate limit. Nothing is deleted on these states. */
const recentStates = new LRUCache<string, PullRequestState>({ max: 10_000, ttl: 10 * 60_000 });

/** Leaves the list in the archive, since it can be too large for Temporal. It changes nothing. */
export async function listEnvironments(
  context: ActivityContext,
  { id, source }: EnvironmentsRequest,
): Promise<void> {
  const { config, archive } = context;
  const all = await ('cluster' in source
    ? candidatesOnCluster(context, source.cluster)
    : candidatesInAccount(context, source.account));
  const swept = isSwept(config, source);
  const own = all.filter(({ kind, name }) => kind === 'cluster' || !isSystemNamespace(name));
  const candidates = swept ? await withRecentPullRequests(context, own) : own;

  const system = all.find(({ kind, name }) => kind === 'namespace' && name === 'kube-system');
  const names = own.map(({ name }) => name);
  const covering = system && (await teardownsCovering(context, system.identity, names));
  const environments = candidates.map((candidate) => ({
    ...toEnvironment(candidate, config, swept),
    teardownId: candidate.kind === 'namespace' ? covering?.get(candidate.name) : undefined,
  }));
  await archive.write(environmentsDoc(id), environments);
}

async function withRecentPullRequests(context: ActivityContext, candidates: ExpiryCandidate[]) {
  const linkOf = ({ annotations }: ExpiryCandidate) => annotations[PULL_REQUEST_ANNOTATION] ?? '';
  const recalled = candidates.map((one) => ({
    ...one,
    pullRequest: recentStates.get(linkOf(one)),
  }));
  const read = await withPullRequests(
    context,
    recalled.filter(({ pullRequest }) => !pullRequest),
  );
  for (const one of read) if (one.pullRequest?.url) recentStates.set(linkOf(one), one.pullRequest);
  return [...read, ...recalled.filter(({ pullRequest }) => pullRequest)];
}
