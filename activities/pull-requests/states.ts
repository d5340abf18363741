import pLimit from 'p-limit';
import type { CodeHost } from '../../model/config/pull-requests.ts';
import {
  parsePullRequest,
  PULL_REQUEST_ANNOTATION,
  type PullRequest,
} from '../../model/pull-requests/link.ts';
import type { PullRequestState } from '../../model/pull-requests/state.ts';
import type { ExpiryCandidate } from '../../model/sweep/candidate.ts';
import { evaluateExpiry } from '../../model/sweep/evaluate.ts';
import type { ActivityContext } from '../dependencies.ts';
import { readState } from './client.ts';
import { HostError } from './request.ts';

const READS_AT_ONCE = 4;
/** A host that is silent or rate-limits this often in a row is left alone until the next sweep. */
const MOST_FAILURES_IN_A_ROW = 10;

type Context = Pick<ActivityContext, 'config' | 'signal'>;

/** Adds the state of each namespace's pull request, unless its age has expired it anyway. */
export async function withPullRequests(
  context: Context,
  candidates: ExpiryCandidate[],
): Promise<ExpiryCandidate[]> {
  if (!context.config.pullRequests) return candidates;
  const read = stateReader(context.signal);
  return pLimit(READS_AT_ONCE).map(candidates, (candidate) =>
    evaluateExpiry(candidate, context.config).decision === 'expired'
      ? candidate
      : withPullRequest(context, candidate, read),
  );
}

export async function withPullRequest(
  { config, signal }: Context,
  candidate: ExpiryCandidate,
  read = stateReader(signal),
): Promise<ExpiryCandidate> {
  const text = candidate.annotations[PULL_REQUEST_ANNOTATION];
  if (!config.pullRequests?.length || text === undefined) return candidate;
  const pull = parsePullRequest(text, config.pullRequests);
  const pullRequest: PullRequestState =
    'problem' in pull
      ? { state: 'unknown', reason: `Its annotation ${PULL_REQUEST_ANNOTATION} ${pull.problem}.` }
      : await read(pull);
  return { ...candidate, pullRequest };
}

/** Asks once for each pull request, however many namespaces name it. */
function stateReader(signal: AbortSignal) {
  const states = new Map<string, Promise<PullRequestState>>();
  const failures = new Map<CodeHost, HostError[]>();

  async function ask(pull: PullRequest): Promise<PullRequestState> {
    const { host, url } = pull;
    const unknown = (why: string): PullRequestState => ({
      state: 'unknown',
      url,
      reason: `Its pull request ${url} could not be read, so it does not count as closed. ${why}`,
    });
    const last = failures.get(host)?.[MOST_FAILURES_IN_A_ROW - 1];
    if (last) return unknown(`It was not asked for, because ${last.message}`);
    try {
      const state = await readState(pull, signal);
      failures.delete(host);
      return state;
    } catch (error) {
      if (!(error instanceof HostError)) throw error;
      if (error.rateLimited || error.status === undefined)
        failures.set(host, [...(failures.get(host) ?? []), error]);
      return unknown(error.message);
    }
  }

  return (pull: PullRequest) => {
    const key = pull.url.toLowerCase();
    const state = states.get(key) ?? ask(pull);
    states.set(key, state);
    return state;
  };
}
