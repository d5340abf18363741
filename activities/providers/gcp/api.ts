// Google's REST APIs as plain JSON. Compute's own SDK is larger than all the rest of Unwind.
import { Refused } from '../../../model/errors.ts';
import { listOf } from '../../../model/text.ts';
import { sharedUntilAborted } from '../../shared-reading.ts';
import type { GcpConnection, GoogleRequest, Service } from './connection.ts';
import { hasReason, isNotFound } from './errors.ts';

type Query = Record<string, string>;

interface Warning {
  code?: string;
  message?: string;
}

interface Page extends Record<string, unknown> {
  nextPageToken?: string;
  warning?: Warning;
  unreachables?: string[];
  missingZones?: string[];
}

/** Compute's warnings that leave nothing out. */
const HARMLESS = /^(NO_RESULTS_ON_PAGE|DEPRECATED_|EXPERIMENTAL_TYPE_USED|LARGE_DEPLOYMENT)/;

export type Google = ReturnType<typeof googleFor>;

/**
 * The account's calls, each of which ends when `signal` does. A path starts with `projects/`, is not
 * encoded, and may end in a custom method such as `:setResourceLabels`. Another `projectId` than
 * the account's is for a Shared VPC's host project.
 */
export function googleFor(
  connection: GcpConnection,
  signal: AbortSignal,
  projectId = connection.account.projectId,
) {
  const { name: accountName, account } = connection;
  const project = `projects/${projectId}`;

  /** Paths can come from objects in a cluster, so none may lead out of the project. */
  function encoded(path: string): string {
    const segments = path.split('/');
    const inside = path.startsWith(project) && /^(\/|:\w+$|$)/.test(path.slice(project.length));
    if (!inside || segments.some((it) => /^\.{0,2}$/.test(it))) {
      throw new Refused(`${path} is not in the project ${projectId} of account ${accountName}`);
    }
    return segments.map(encodeURIComponent).join('/').replaceAll('%3A', ':');
  }

  async function send<T>(
    method: GoogleRequest['method'],
    service: Service,
    path: string,
    payload: Pick<GoogleRequest, 'query' | 'body'> = {},
  ): Promise<T> {
    const request = { method, service, path: encoded(path), ...payload };
    return (await connection.send(request, signal)) as T;
  }

  /** Undefined only when Google itself says that there is no such thing. */
  async function get<T>(service: Service, path: string, query?: Query): Promise<T | undefined> {
    try {
      return await send<T>('GET', service, path, { query });
    } catch (error) {
      if (isNotFound(error)) return undefined;
      throw error;
    }
  }

  function pages(service: Service, path: string, query: Query): Promise<Page[]> {
    const request = { method: 'GET' as const, service, path: encoded(path) };
    const key = JSON.stringify([service, path, query]);
    return sharedUntilAborted(connection, key, signal, async (allLeft) => {
      const all: Page[] = [];
      let pageToken: string | undefined;
      do {
        const asked = { ...request, query: { ...query, ...(pageToken && { pageToken }) } };
        const page = (await connection.send(asked, allLeft)) as Page;
        requireWhole(path, page);
        pageToken = page.nextPageToken;
        if (all.some(({ nextPageToken }) => nextPageToken === pageToken)) throw malformed(path);
        all.push(page);
      } while (pageToken);
      return all;
    });
  }

  /** The array `field` of every page. It throws if Google left anything out. */
  async function list<T>(service: Service, path: string, field: string, query: Query = {}) {
    return (await pages(service, path, query)).flatMap((page) => itemsIn<T>(path, page, field));
  }

  /** A Compute collection, such as `disks`, across every zone and region. */
  async function aggregated<T>(collection: string): Promise<T[]> {
    const path = `${project}/aggregated/${collection}`;
    const found = await pages('compute', path, {
      // Or else global forwarding rules and addresses are left out.
      includeAllScopes: 'true',
      // Or else Compute fails as a whole, and does not say which zone is at fault.
      returnPartialSuccess: 'true',
    });
    return found
      .flatMap(({ items = {} }) => Object.values(items as Record<string, Page>))
      .flatMap((scope) => {
        requireWhole(path, scope);
        return itemsIn<T>(path, scope, collection);
      });
  }

  /** Until this has passed, a "not found" may only mean that we are looking in the wrong place. */
  async function verify(): Promise<void> {
    try {
      await send('GET', 'compute', project, { query: { fields: 'name' } });
    } catch (cause) {
      if (!hasReason(cause, 'notFound')) throw cause;
      const problem = `The credentials of account ${accountName} find no project ${projectId}`;
      throw new Refused(`${problem}. ${cause.message}`, { cause });
    }
  }

  const place = { connection, accountName, account, projectId, project, signal };
  return { ...place, send, get, list, aggregated, verify };
}

const malformed = (path: string) => new Error(`The listing of ${path} is malformed`);

/** Google leaves out an empty array. */
function itemsIn<T>(path: string, page: Page, field: string): T[] {
  const items = page[field] ?? [];
  if (!Array.isArray(items)) throw malformed(path);
  return items as T[];
}

function requireWhole(path: string, { warning, unreachables = [], missingZones = [] }: Page): void {
  const missing = [...unreachables, ...missingZones];
  const incomplete = `The listing of ${path} is incomplete`;
  if (missing.length > 0) {
    throw new Error(`${incomplete}: Google could not reach ${listOf(missing, 5)}.`);
  }
  if (warning && !HARMLESS.test(warning.code ?? '')) {
    throw new Error(`${incomplete}: ${[warning.code, warning.message].filter(Boolean).join(': ')}`);
  }
}
