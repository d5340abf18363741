import { z } from 'zod';

export const ROLES = ['viewer', 'requester', 'approver'] as const;
export const Role = z.enum(ROLES);
export type Role = z.infer<typeof Role>;

/** Roles, and where they apply. A limit that is left out is no limit. */
const Grant = z.strictObject({
  roles: z.array(Role).min(1),
  clusters: z.array(z.string().min(1)).min(1).optional(),
  namespaces: z.array(z.string().min(1)).min(1).optional(),
});
export type Grant = z.infer<typeof Grant>;

const Token = Grant.extend({
  /** Who the token's holder is in receipts and approvals. */
  name: z.string().min(1).max(200),
  // A secret read from a file often ends in a newline, which no header could carry.
  token: z
    .string()
    .trim()
    .min(1)
    .regex(/^[!-~]*$/, 'must be printable ASCII with no spaces'),
});

export const AuthSettings = z
  .strictObject({
    tokens: z.array(Token).min(1),
    allowSelfApproval: z.boolean().default(false),
  })
  .superRefine(({ tokens }, context) => {
    for (const [index, { token }] of tokens.entries()) {
      const first = tokens.findIndex((other) => other.token === token);
      if (first === index) continue;
      const message = `is the same as auth.tokens[${first}].token`;
      context.addIssue({ code: 'custom', path: ['tokens', index, 'token'], message });
    }
  });
export type AuthSettings = z.infer<typeof AuthSettings>;
