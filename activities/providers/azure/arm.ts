// Resource Manager as plain JSON. The typed clients drop each field that their version does not
// know, which would damage a load balancer that is read and written back.
import { Refused } from '../../../model/errors.ts';
import { sharedUntilAborted } from '../../shared-reading.ts';
import { connect, endpointOf } from './connection.ts';
import { ArmError, detailIn, hasCode, isNotFound } from './errors.ts';
import { isWithin } from './ownership/arm.ts';
import type { AzureAccount } from './settings.ts';

export const API = {
  disks: '2026-03-02',
  dns: '2018-05-01',
  locks: '2020-05-01',
  network: '2026-05-01',
  permissions: '2022-04-01',
  resources: '2025-04-01',
  subscriptions: '2022-12-01',
};

export interface Reply {
  status: number;
  headers: Record<string, string | undefined>;
  body: unknown;
}

type Method = 'get' | 'put' | 'patch' | 'delete';

interface Payload {
  body?: unknown;
  headers?: Record<string, string>;
}

/** The calls of one account, for any signal. */
export type AzureConnection = (signal: AbortSignal) => Arm;

export type Arm = ReturnType<typeof armFor>;

/** The account's calls, each of which ends when `signal` does. */
export function armFor(accountName: string, account: AzureAccount, signal: AbortSignal) {
  const subscription = `/subscriptions/${account.subscriptionId}`;

  function url(id: string, version: string, query = ''): string {
    const segments = id.split('/');
    if (!isWithin(id, subscription) || segments.includes('..')) {
      throw new Refused(`${id} is not in the subscription of account ${accountName}`);
    }
    const path = segments.map(encodeURIComponent).join('/');
    return `${endpointOf(account)}${path}?api-version=${version}${query}`;
  }

  async function send(
    method: Method,
    to: string,
    payload: Payload = {},
    abortSignal = signal,
  ): Promise<Reply> {
    const client = await connect(accountName, account);
    const answer = await client.pathUnchecked(to)[method]({ ...payload, abortSignal });
    const reply: Reply = { ...answer, status: Number(answer.status) };
    if (reply.status < 300) return reply;
    const what = `${method.toUpperCase()} ${new URL(to).pathname}`;
    throw new ArmError(what, reply.status, detailIn(reply));
  }

  /** Undefined only when Azure itself says that there is no such thing. */
  async function read<T>(to: string): Promise<T | undefined> {
    try {
      const { body } = await send('get', to);
      if (typeof body === 'object' && body) return body as T;
    } catch (error) {
      if (isNotFound(error)) return undefined;
      throw error;
    }
    throw new Error(`GET ${new URL(to).pathname} did not answer with JSON`);
  }

  /** Every page. A resource group that is not there holds nothing. */
  async function list<T>(id: string, version: string, query?: string): Promise<T[]> {
    const first = url(id, version, query);
    return sharedUntilAborted(account, first, signal, (allLeft) => readPages(id, first, allLeft));
  }

  async function readPages<T>(id: string, first: string, abortSignal: AbortSignal): Promise<T[]> {
    const items: T[] = [];
    const seen = new Set<string>();
    let next: string | undefined = first;
    while (next) {
      seen.add(next);
      let page: { value?: T[]; nextLink?: string } | undefined;
      try {
        page = (await send('get', next, {}, abortSignal)).body as typeof page;
      } catch (error) {
        if (hasCode(error, 'ResourceGroupNotFound')) return [];
        throw error;
      }
      if (!Array.isArray(page?.value) || seen.has(page.nextLink ?? '')) {
        throw new Error(`The listing of ${id} is malformed`);
      }
      items.push(...page.value);
      next = page.nextLink;
    }
    return items;
  }

  /** Until this has passed, a "not found" may only mean that we are looking in the wrong place. */
  async function verify(): Promise<void> {
    try {
      await send('get', url(subscription, API.subscriptions));
    } catch (cause) {
      if (!hasCode(cause, 'SubscriptionNotFound', 'InvalidAuthenticationTokenTenant')) throw cause;
      const problem = `The credentials of account ${accountName} are not for subscription ${account.subscriptionId}`;
      throw new Refused(`${problem}. ${cause.message}`, { cause });
    }
  }

  const get = <T>(id: string, version: string) => read<T>(url(id, version));
  const group = (name: string) => `${subscription}/resourceGroups/${name}`;
  return { accountName, account, signal, subscription, group, url, send, get, list, verify };
}
