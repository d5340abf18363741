import { createHash, timingSafeEqual } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { isLoopback, parseAddress } from '../model/config/address.ts';
import { ROLES, type AuthSettings, type Role } from '../model/config/auth.ts';
import type { Config } from '../model/config/config.ts';
import { BadInput } from '../model/errors.ts';
import { refuseOtherSites } from './browser-guard.ts';
import type { Oidc } from './oidc/oidc.ts';
import { principalOf, type Principal } from './principal.ts';
import { Problem } from './problem.ts';

/** Says who sent a request, or throws a 401 or 403 Problem. */
export type Authenticate = (request: FastifyRequest) => Promise<Principal>;

export function createAuthenticator(auth: AuthSettings | undefined, oidc?: Oidc): Authenticate {
  if (!auth) {
    return async ({ headers }) => {
      refuseOtherSites(headers);
      return principalOf('anonymous', [{ roles: [...ROLES] }]);
    };
  }
  // Digests have one length, so the time that a comparison takes tells nothing.
  const digest = (token: string) => createHash('sha256').update(token).digest();
  const known = auth.tokens.map(({ token, name, ...grant }) => ({
    principal: principalOf(name, [grant]),
    hash: digest(token),
  }));
  return async (request) => {
    const [, token] = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '') ?? [];
    if (!token) {
      const signedIn = await oidc?.fromSession(request);
      if (!signedIn) throw new Problem(401, 'Authorization: a bearer token is required');
      return signedIn;
    }
    const given = digest(token);
    const [match] = known.filter(({ hash }) => timingSafeEqual(hash, given));
    const principal = match?.principal ?? (await oidc?.fromBearer(token));
    if (!principal) throw new Problem(401, 'Authorization: the token is not known');
    return principal;
  };
}

/** Every role can view. */
export function requireRole({ name, roles }: Principal, anyOf: readonly Role[]): void {
  if (anyOf.some((role) => role === 'viewer' || roles.includes(role))) return;
  throw new Problem(403, `This needs the ${anyOf.join(' or ')} role, which ${name} does not have.`);
}

/** With no auth there is only one user, who has to be able to approve. */
export function allowsSelfApproval(auth: AuthSettings | undefined): boolean {
  return auth?.allowSelfApproval ?? true;
}

/** Throws unless the config's address is safe to listen on. */
export function listenAddress({ listen, auth }: Pick<Config, 'listen' | 'auth'>) {
  const address = parseAddress(listen);
  if (address && (auth || isLoopback(address.host))) return address;
  throw new BadInput(
    `listen: ${listen} is not a loopback address, so auth must be set. Without it, anyone who reaches the port could delete environments.`,
  );
}
