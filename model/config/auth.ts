import { z } from 'zod';
import { Duration, PlainName } from '../fields.ts';
import { isLoopback } from './address.ts';

export const ROLES = ['viewer', 'requester', 'approver'] as const;
export const Role = z.enum(ROLES);
export type Role = z.infer<typeof Role>;

const Text = z.string().min(1);

/** Roles, and where they apply. A limit that is left out is no limit. */
export const Grant = z.strictObject({
  roles: z.array(Role).min(1),
  clusters: z.array(Text).min(1).optional(),
  namespaces: z.array(Text).min(1).optional(),
});
export type Grant = z.infer<typeof Grant>;

const Token = Grant.extend({
  /** Who the token's holder is in receipts and approvals. */
  name: Text.max(200),
  // A secret read from a file often ends in a newline, which no header could carry.
  token: z
    .string()
    .trim()
    .min(1)
    .regex(/^[!-~]*$/, 'must be printable ASCII with no spaces'),
});

const Patterns = z.union([Text.transform((one) => [one]), z.array(Text).min(1)], {
  error: 'must be text or a list of texts',
});

/** Gives its grant when every claim fits one of its patterns. */
const Rule = Grant.extend({
  claims: z
    .record(Text, Patterns)
    .refine((claims) => Object.keys(claims).length > 0, 'needs at least one claim'),
});
export type Rule = z.infer<typeof Rule>;

/** Whether keys and secrets can travel to and from this URL. */
export function isSecureUrl(url: string): boolean {
  const [, secure, host = ''] =
    /^http(s?):\/\/([\w.-]+|\[[\da-f:]+\])(:\d+)?(\/|$)/i.exec(url) ?? [];
  return Boolean(secure) || isLoopback(host);
}

// No HS256 or none: a published key must never be enough to sign with.
const Algorithm = z.enum([
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
]);

const Issuer = z
  .strictObject({
    /** Starts the name of everyone whom it vouches for. */
    name: PlainName,
    issuer: z.string().refine(isSecureUrl, 'must be an https URL, or an http one on loopback'),
    audience: Text.optional(),
    algorithms: z.array(Algorithm).min(1).default(['RS256']),
    nameClaim: Text.default('sub'),
    signIn: z
      .strictObject({
        clientId: Text,
        clientSecret: z.string().trim().min(1).optional(),
        scopes: z.array(Text).default(['profile', 'email']),
      })
      .optional(),
    rules: z.array(Rule).min(1),
  })
  .superRefine(({ issuer, audience, signIn, rules }, context) => {
    const problem = (path: (string | number)[], message: string) =>
      context.addIssue({ code: 'custom', path, message });
    if (!audience && !signIn) problem(['audience'], 'is required, unless signIn is set');
    if (!/^https:\/\/token\.actions\./i.test(issuer)) return;
    for (const [index, rule] of rules.entries()) {
      if (!namesGitHubOwner(rule)) problem(['rules', index, 'claims'], ANY_REPOSITORY);
    }
  });
export type Issuer = z.infer<typeof Issuer>;

const ANY_REPOSITORY =
  'could be met by any repository on GitHub. Add repository_owner_id, repository_id, repository_owner, repository or sub, with no * in the owner';

// Not job_workflow_ref: anyone's repository can call a public reusable workflow.
const GITHUB_OWNER_CLAIMS = {
  repository_owner_id: /^\d+$/,
  repository_id: /^\d+$/,
  repository_owner: /^[^*]+$/,
  repository: /^[^*/]+\//,
  sub: /^repo:[^*/]+\//,
};

/** Every repository gets its tokens from the one issuer, and for any audience that it likes. */
function namesGitHubOwner({ claims }: Rule): boolean {
  return Object.entries(GITHUB_OWNER_CLAIMS).some(([claim, exact]) => {
    const patterns = claims[claim];
    return Array.isArray(patterns) && patterns.every((pattern) => exact.test(pattern));
  });
}

const SlackApprover = Grant.omit({ roles: true }).extend({
  /** An id and not a name, which its holder could change. */
  user: z.string().regex(/^[UW][A-Z0-9]+$/, 'must be a Slack member ID, such as U012AB3CD'),
  /** Who they are in Unwind, so that they cannot approve what they asked for. */
  name: Text.max(200),
});

/** Whoever holds the signing secret can approve, so it lives here, where workers do not need it. */
const SlackSettings = z.strictObject({
  signingSecret: z.string().trim().min(16),
  workspace: z.string().regex(/^T[A-Z0-9]+$/, 'must be a Slack workspace ID, such as T012AB3CD'),
  approvers: z.array(SlackApprover).min(1),
});
export type SlackSettings = z.infer<typeof SlackSettings>;

export const AuthSettings = z
  .strictObject({
    tokens: z.array(Token).default([]),
    oidc: z.array(Issuer).default([]),
    slack: SlackSettings.optional(),
    sessionLifetime: Duration.default('8h'),
    allowSelfApproval: z.boolean().default(false),
    /** Each list holds the names of one person. */
    aliases: z.array(z.array(Text).min(2)).default([]),
  })
  .superRefine(({ tokens, oidc, slack }, context) => {
    const problem = (path: (string | number)[], message: string) =>
      context.addIssue({ code: 'custom', path, message });
    const unique = (list: string, field: string, values: string[]) => {
      for (const [index, value] of values.entries()) {
        const first = values.indexOf(value);
        if (first < index)
          problem(
            [...list.split('.'), index, field],
            `is the same as auth.${list}[${first}].${field}`,
          );
      }
    };
    if (tokens.length + oidc.length === 0)
      problem(['tokens'], 'must not be empty, unless oidc is set');
    const prefixes = oidc.map(({ name }) => `${name.toLowerCase()}:`);
    unique(
      'tokens',
      'token',
      tokens.map(({ token }) => token),
    );
    unique(
      'oidc',
      'issuer',
      oidc.map(({ issuer }) => issuer),
    );
    unique('oidc', 'name', prefixes);
    unique('slack.approvers', 'user', slack?.approvers.map(({ user }) => user) ?? []);
    for (const [index, { name }] of tokens.entries()) {
      const taken = prefixes.find((prefix) => name.toLowerCase().startsWith(prefix));
      if (taken)
        problem(['tokens', index, 'name'], `cannot start with ${taken}, as an issuer's names do`);
    }
  });
export type AuthSettings = z.infer<typeof AuthSettings>;
