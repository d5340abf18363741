// From an issuer's verified claims to a principal.
import type { Issuer, Rule } from '../../model/config/auth.ts';
import { matchesPattern } from '../../model/text.ts';
import { principalOf, type Principal } from '../principal.ts';
import { Problem } from '../problem.ts';

export type Claims = Record<string, unknown>;

/** The issuer's name comes first, so that no issuer can vouch for another's people. */
export function nameFrom({ name, nameClaim }: Issuer, claims: Claims): string {
  const value = claims[nameClaim];
  if (typeof value !== 'string' || !/^\P{C}{1,300}$/u.test(value)) {
    throw new Problem(401, `Authorization: the token has no usable ${nameClaim} claim`);
  }
  if (nameClaim === 'email' && String(claims.email_verified) !== 'true') {
    throw new Problem(401, `Authorization: ${name} has not verified the token's email`);
  }
  return `${name}:${value}`;
}

export function principalFrom({ rules }: Issuer, name: string, claims: Claims): Principal {
  const met = rules.filter((rule) => meets(claims, rule));
  if (met.length === 0) throw new Problem(403, `No rule under auth.oidc gives ${name} a role.`);
  return principalOf(
    name,
    met.map(({ roles, clusters, namespaces }) => ({ roles, clusters, namespaces })),
  );
}

/** Just enough to meet the same rules again. A person's full list of groups outgrows a cookie. */
export function decisiveClaims({ rules }: Issuer, claims: Claims): Claims {
  const kept = new Map<string, Set<string | undefined>>();
  for (const rule of rules.filter((one) => meets(claims, one))) {
    for (const [claim, patterns] of Object.entries(rule.claims)) {
      kept.set(claim, (kept.get(claim) ?? new Set()).add(fitting(claims[claim], patterns)));
    }
  }
  return Object.fromEntries([...kept].map(([claim, values]) => [claim, [...values]]));
}

function meets(claims: Claims, rule: Rule): boolean {
  return Object.entries(rule.claims).every(
    ([claim, patterns]) => fitting(claims[claim], patterns) !== undefined,
  );
}

function fitting(claim: unknown, patterns: string[]): string | undefined {
  return [claim]
    .flat()
    .filter((value) => ['string', 'number', 'boolean'].includes(typeof value))
    .map(String)
    .find((value) => patterns.some((pattern) => matchesPattern(value, pattern)));
}
