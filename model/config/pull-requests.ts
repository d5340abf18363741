import { z } from 'zod';
import { BaseUrl, HeaderToken } from '../fields.ts';
import { isSecureUrl } from './auth.ts';

const Provider = z.enum(['github', 'gitlab']);

function usualApi(provider: z.infer<typeof Provider>, url: string): string {
  if (provider === 'gitlab') return `${url}/api/v4`;
  return /^https:\/\/github\.com$/i.test(url) ? 'https://api.github.com' : `${url}/api/v3`;
}

/** One GitHub or GitLab, and the repositories on it for which the token may be used. */
const CodeHost = z
  .strictObject({
    provider: Provider,
    url: BaseUrl.optional(),
    api: BaseUrl.optional(),
    token: HeaderToken,
    repositories: z
      .array(
        z
          .string()
          .regex(
            /^(\*|[\w.*-]+(\/[\w.*-]+)+)$/,
            'must be a path such as acme/shop, or a pattern such as acme/*',
          ),
      )
      .min(1),
    comment: z.boolean().default(true),
  })
  .transform(({ provider, url = `https://${provider}.com`, api, ...rest }) => ({
    provider,
    url,
    api: api ?? usualApi(provider, url),
    ...rest,
  }))
  .refine(({ api }) => isSecureUrl(api), {
    path: ['api'],
    error: 'must be an https URL, or an http one on loopback, because the token is sent to it',
  });
export type CodeHost = z.infer<typeof CodeHost>;

export const pullRequestSettings = { pullRequests: z.array(CodeHost).optional() };
