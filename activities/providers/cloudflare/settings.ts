import { z } from 'zod';
import { isSecureUrl } from '../../../model/config/auth.ts';
import { BudgetScale } from '../../../model/config/operations.ts';
import { BaseUrl, HeaderToken } from '../../../model/fields.ts';

export const CloudflareAccount = z.strictObject({
  provider: z.literal('cloudflare'),
  /** An API token, of a user or of an account. */
  token: HeaderToken,
  endpoint: BaseUrl.refine(
    isSecureUrl,
    'must be an https URL, or an http one on loopback, because the token is sent to it',
  ).optional(),
  budgetScale: BudgetScale,
});
export type CloudflareAccount = z.infer<typeof CloudflareAccount>;
