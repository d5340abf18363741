// Cloudflare pages by number, so a deletion between two pages moves an item to a page already read.
import { z } from 'zod';
import type { CloudflareApi, Reply } from './api.ts';

const READINGS = 3;

export interface Listing<T> {
  path: string;
  query?: Record<string, string>;
  perPage: number;
  item: z.ZodType<T>;
}

type ReadPage<T> = (page: number) => Promise<Reply<T[]>>;

/** Returns every item, or throws. */
export async function listAll<T extends { id: string }>(
  api: CloudflareApi,
  { path, query, perPage, item }: Listing<T>,
  signal: AbortSignal,
): Promise<T[]> {
  const result = z.array(item);
  const read: ReadPage<T> = (page) =>
    api.send(
      { path, query: { ...query, page: `${page}`, per_page: `${perPage}` }, result },
      signal,
    );
  for (let reading = 0; reading < READINGS; reading++) {
    const items = await readUnlessShifted(read, perPage);
    if (items) return items;
  }
  throw new Error(
    `Cloudflare's listing of ${path} for the account ${api.name} changed between its pages ${READINGS} times in a row, so it may be incomplete.`,
  );
}

async function readUnlessShifted<T extends { id: string }>(
  read: ReadPage<T>,
  perPage: number,
): Promise<T[] | undefined> {
  const pages: T[][] = [];
  const ids = new Set<string>();
  let total: number | undefined;
  for (let more = true; more;) {
    const { result, result_info: info } = await read(pages.length + 1);
    total ??= info?.total_count;
    if (info?.total_count !== total || result.some(({ id }) => ids.has(id))) return undefined;
    pages.push(result);
    for (const { id } of result) ids.add(id);
    const isFull = result.length >= (info?.per_page ?? perPage);
    const byPages = info?.total_pages === undefined ? isFull : pages.length < info.total_pages;
    more = result.length > 0 && (total === undefined ? byPages : ids.size < total);
  }
  if (ids.size < (total ?? 0)) return undefined;
  // A deletion and a creation leave the total as it was, but they move the end of a page.
  for (const [at, page] of pages.slice(0, -1).entries()) {
    if ((await read(at + 1)).result.at(-1)?.id !== page.at(-1)?.id) return undefined;
  }
  return pages.flat();
}
