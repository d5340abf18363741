// From the annotation, which any tenant can write, to a pull request that Unwind may ask about.
import type { CodeHost } from '../config/pull-requests.ts';
import { matchesPattern } from '../text.ts';

export const PULL_REQUEST_ANNOTATION = 'unwind/pull-request';

export interface PullRequest {
  host: CodeHost;
  /** Only letters, digits, `_`, `.`, `-` and `/`, and with no segment that is all dots. */
  repository: string;
  number: number;
  /** Built from the parts above, so it holds nothing else that the annotation had. */
  url: string;
}

const LONGEST_URL = 2000;
// Not `new URL`, which would resolve `..` and accept a user name, a backslash or a tab.
const PLAIN_URL = /^(https?:\/\/[\w.:[\]-]+)((?:\/[\w.-]+)+)\/*(?:[?#].*)?$/i;
const PATHS = {
  github: /^\/([^/]+\/[^/]+)\/pull\/([1-9]\d{0,9})(?:\/|$)/,
  gitlab: /^\/([^/]+(?:\/[^/]+)+?)(?:\/-)?\/merge_requests\/([1-9]\d{0,9})(?:\/|$)/,
};

/** A problem never quotes the text, which could hold a password. */
export function parsePullRequest(
  text: string,
  hosts: readonly CodeHost[],
): PullRequest | { problem: string } {
  const [, origin = '', path = ''] =
    (text.length <= LONGEST_URL && PLAIN_URL.exec(text.trim())) || [];
  if (!URL.canParse(origin) || /\/\.+(\/|$)/.test(path))
    return { problem: 'is not the plain URL of a pull request' };

  const address = new URL(origin).origin + path;
  const onHost = hosts.flatMap((host) => {
    const base = new URL(host.url).href.replace(/\/$/, '');
    return address.startsWith(`${base}/`) ? [{ host, rest: address.slice(base.length) }] : [];
  });
  if (onHost.length === 0) return { problem: 'names a host that is not under pullRequests' };

  const named = onHost.flatMap(({ host, rest }) => pullRequestAt(host, rest) ?? []);
  if (!named[0]) return { problem: 'is not the plain URL of a pull request' };
  return (
    named.find(isConfigured) ?? {
      problem: `names the repository ${named[0].repository}, which is not under pullRequests`,
    }
  );
}

function pullRequestAt(host: CodeHost, path: string): PullRequest | undefined {
  const [, repository, number] = PATHS[host.provider].exec(path) ?? [];
  // In a GitLab URL, `/-/` ends the project's path.
  if (!repository || repository.split('/').includes('-')) return undefined;
  const middle = host.provider === 'github' ? 'pull' : '-/merge_requests';
  const url = `${host.url}/${repository}/${middle}/${number}`;
  return { host, repository, number: Number(number), url };
}

/** Both hosts ignore the case of a repository's path. */
function isConfigured({ host, repository }: PullRequest): boolean {
  return host.repositories.some((pattern) =>
    matchesPattern(repository.toLowerCase(), pattern.toLowerCase()),
  );
}

/** The pull request that a namespace's annotations name, if Unwind may ask about it. */
export function pullRequestOf(
  annotations: Record<string, string>,
  hosts: readonly CodeHost[] = [],
): PullRequest | undefined {
  const parsed = parsePullRequest(annotations[PULL_REQUEST_ANNOTATION] ?? '', hosts);
  return 'problem' in parsed ? undefined : parsed;
}
