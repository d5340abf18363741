import { z } from 'zod';
import { mask } from '../../../model/hooks/masking.ts';
import { shorten } from '../../../model/text.ts';

export class CloudflareError extends Error {
  /** Absent when no answer came. */
  readonly statusCode?: number;
  readonly codes: number[];

  constructor(message: string, statusCode?: number, codes: number[] = []) {
    super(message);
    this.statusCode = statusCode;
    this.codes = codes;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is CloudflareError {
  return error instanceof CloudflareError && statuses.includes(error.statusCode ?? 0);
}

const Detail = z.object({ code: z.number().optional(), message: z.string() });
const Failure = z.object({
  errors: z.array(Detail.extend({ error_chain: z.array(Detail).nullish() })).min(1),
});

/** Cloudflare's own words, or those of a proxy before it. Either could repeat the token. */
export function explanationIn(status: number, json: unknown, text: string, token: string) {
  const errors = Failure.safeParse(json).data?.errors ?? [];
  const details = errors.flatMap((error) => [error, ...(error.error_chain ?? [])]);
  const own = details.map(({ code, message }) => (code ? `${message} (code ${code})` : message));
  const said = mask(own.join('; ') || meaningOf(status, text), [token]).replace(/\s+/g, ' ');
  return {
    said: shorten(said.trim(), 600).replace(/\.?$/, '.'),
    codes: details.flatMap(({ code }) => code ?? []),
  };
}

function meaningOf(status: number, text: string): string {
  if (status < 300) return "the reply is not what Cloudflare's API describes. Check the endpoint";
  if (status < 400) return 'a redirect, which is not followed. Check the endpoint';
  return text.trim() || 'it gave no reason';
}
