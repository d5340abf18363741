// Reading AWS's replies: pages, tags and error codes.
import type { Filter } from '@aws-sdk/client-ec2';
import type { Tags } from '../../../model/cloud/decision.ts';
import { messageOf } from '../../../model/errors.ts';
import { chunksOf } from '../chunks.ts';

export function hasCode(error: unknown, ...codes: string[]): boolean {
  const { name, Code } = (error ?? {}) as { name?: string; Code?: string };
  return codes.some((code) => [code, `${code}Exception`].includes(name ?? '') || code === Code);
}

export function statusOf(error: unknown): number | undefined {
  const { cause } = error as { cause?: { $metadata?: { httpStatusCode?: number } } };
  return cause?.$metadata?.httpStatusCode;
}

/** Most services deny with a 403, and some with a 400 and this code. */
export function isDenied(error: unknown): boolean {
  return hasCode(error, 'AccessDenied') || statusOf(error) === 403;
}

/** Undefined when the call fails with one of these codes. Any other failure is not an absence. */
export async function unless<T>(codes: string[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  }
}

export async function collect<Page, T>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => T[] | undefined,
): Promise<T[]> {
  return (await Array.fromAsync(pages, (page) => itemsOf(page) ?? [])).flat();
}

export type TagList = { Key?: string; Value?: string }[] | undefined;

export function tagsFrom(list: TagList): Tags {
  return Object.fromEntries((list ?? []).map(({ Key = '', Value = '' }) => [Key, Value]));
}

/**
 * Tags from a load balancing API, which takes 20 ids a call and fails the whole call if one has
 * just gone. An id that is gone is missing from the answer.
 */
export async function tagsInBatches(
  ids: string[],
  notFound: string[],
  describe: (ids: string[]) => Promise<[id: string | undefined, tags: TagList][]>,
): Promise<Map<string, Tags>> {
  const read = async (batch: string[]): Promise<[string, Tags][]> => {
    const reply = await unless(notFound, describe(batch));
    if (reply) {
      const tags = new Map(reply);
      return batch.map((id) => [id, tagsFrom(tags.get(id))]);
    }
    return batch.length === 1 ? [] : (await Promise.all(batch.map((id) => read([id])))).flat();
  };
  return new Map((await Promise.all(chunksOf(ids, 20).map(read))).flat());
}

/**
 * Undefined once the resource is gone, or on its way. If AWS answers with a `busy` code, it gives
 * AWS's own words, which say more than any guess at what holds the resource.
 */
export async function whyBusy(call: Promise<unknown>, notFound: string[], busy: string[]) {
  try {
    await unless(notFound, call);
    return undefined;
  } catch (error) {
    if (hasCode(error, ...busy)) return messageOf(error);
    throw error;
  }
}

/** An account can hide the instances, volumes and interfaces that AWS manages, as for EKS Auto Mode. */
export const WITH_MANAGED = { IncludeManagedResources: true };

/** An EC2 listing by one filter, which takes 200 values. Unlike an id, a filter may match nothing. */
export async function collectFiltered<Page, T>(
  Name: string,
  values: string[],
  pagesFor: (input: { Filters: Filter[]; MaxResults: number }) => AsyncIterable<Page>,
  itemsOf: (page: Page) => T[] | undefined,
): Promise<T[]> {
  const lists = chunksOf([...new Set(values)], 200).map((Values) =>
    collect(pagesFor({ Filters: [{ Name, Values }], MaxResults: 500 }), itemsOf),
  );
  return (await Promise.all(lists)).flat();
}
