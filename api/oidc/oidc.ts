import { createHash, randomBytes } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { decodeJwt } from 'jose';
import { milliseconds } from '../../model/duration.ts';
import { shorten } from '../../model/text.ts';
import { requireOwnPage } from '../browser-guard.ts';
import type { Principal } from '../principal.ts';
import { Problem } from '../problem.ts';
import type { ApiContext } from '../runs/context.ts';
import { decisiveClaims, nameFrom, principalFrom, type Claims } from './claims.ts';
import { SealedCookies } from './cookies.ts';
import { Provider } from './provider.ts';

const SIGN_IN_MS = 10 * 60_000;

/** It holds claims rather than roles, so a change to the rules applies to those signed in. */
interface Session {
  issuer: string;
  name: string;
  claims: Claims;
}

interface Attempt {
  issuer: string;
  nonce: string;
  verifier: string;
  /** The page's route to come back to. */
  to: string;
}

export interface Redirect {
  location: string;
  cookies: string[];
}

/** Bearer JWTs, and signing in on the page by authorization code. */
export class Oidc {
  readonly #providers: Provider[];
  readonly #cookies: SealedCookies;
  readonly #publicUrl: string;
  readonly #sessionMs: number;

  constructor(context: Pick<ApiContext, 'config' | 'archive'>) {
    const { auth, publicUrl = '' } = context.config;
    this.#providers = auth?.oidc.map((settings) => new Provider(settings)) ?? [];
    this.#cookies = new SealedCookies(context);
    this.#publicUrl = publicUrl;
    this.#sessionMs = auth ? milliseconds(auth.sessionLifetime) : 0;
  }

  /** Undefined unless the token claims to be from a configured issuer. */
  async fromBearer(token: string): Promise<Principal | undefined> {
    const provider = this.#provider(claimedIssuer(token));
    if (!provider?.settings.audience) return undefined;
    const claims = await provider.verify(token, provider.settings.audience);
    return principalFrom(provider.settings, nameFrom(provider.settings, claims), claims);
  }

  async fromSession(headers: IncomingHttpHeaders): Promise<Principal | undefined> {
    const session = await this.#cookies.read<Session>(headers, 'session');
    const settings = this.#provider(session?.issuer)?.settings;
    if (!session || !settings?.signIn || !session.name.startsWith(`${settings.name}:`))
      return undefined;
    requireOwnPage(headers);
    return principalFrom(settings, session.name, session.claims);
  }

  async beginSignIn(name: string, to: string): Promise<Redirect> {
    const provider = this.#providers.find(({ settings }) => settings.name === name);
    if (!provider?.settings.signIn)
      throw new Problem(404, `Nobody signs in with ${shorten(name, 60)}.`);
    const { issuer, signIn } = provider.settings;
    const { authorization_endpoint: endpoint } = await provider.discover();
    if (!endpoint) throw new Problem(503, `The issuer ${name} has no authorization_endpoint.`);

    const random = () => randomBytes(32).toString('base64url');
    const state = random();
    const attempt: Attempt = { issuer, nonce: random(), verifier: random(), to };
    const url = new URL(endpoint);
    const query = {
      response_type: 'code',
      client_id: signIn.clientId,
      redirect_uri: this.#callback,
      scope: [...new Set(['openid', ...signIn.scopes])].join(' '),
      state,
      nonce: attempt.nonce,
      code_challenge: createHash('sha256').update(attempt.verifier).digest('base64url'),
      code_challenge_method: 'S256',
    };
    for (const [key, value] of Object.entries(query)) url.searchParams.set(key, value);
    // Named by the state, which ties the callback to this browser and lets several tabs sign in.
    const cookie = await this.#cookies.write(`sign-in-${state}`, attempt, SIGN_IN_MS);
    return { location: url.href, cookies: [cookie] };
  }

  async finishSignIn(
    headers: IncomingHttpHeaders,
    { state, code, iss, error }: { state: string; code?: string; iss?: string; error?: string },
  ): Promise<Redirect> {
    const attempt = await this.#cookies.read<Attempt>(headers, `sign-in-${state}`);
    const provider = this.#provider(attempt?.issuer);
    if (!attempt || !provider?.settings.signIn) {
      throw new Problem(400, 'This sign-in has expired, or began in another browser.');
    }
    const { settings } = provider;
    const { clientId } = provider.settings.signIn;
    if (iss !== undefined && iss !== settings.issuer)
      throw new Problem(400, 'Another issuer answered this sign-in.');
    if (!code)
      throw new Problem(
        401,
        `${settings.name} refused the sign-in: ${shorten(error ?? 'no code', 100)}.`,
      );

    const grant = { code, code_verifier: attempt.verifier, redirect_uri: this.#callback };
    const claims = await provider.verify(await provider.redeem(grant), clientId);
    if (claims.nonce !== attempt.nonce || (claims.azp ?? clientId) !== clientId) {
      throw new Problem(401, 'The ID token was issued for another sign-in.');
    }
    const { name } = principalFrom(settings, nameFrom(settings, claims), claims);
    const session: Session = {
      issuer: settings.issuer,
      name,
      claims: decisiveClaims(settings, claims),
    };
    const cookies = [
      await this.#cookies.write('session', session, this.#sessionMs),
      this.#cookies.clear(`sign-in-${state}`),
    ];
    return { location: `${this.#publicUrl}/#${attempt.to}`, cookies };
  }

  /** The Set-Cookie value that ends the session. */
  signOut(): string {
    return this.#cookies.clear('session');
  }

  get #callback(): string {
    return `${this.#publicUrl}/auth/callback`;
  }

  #provider(issuer: string | undefined): Provider | undefined {
    return this.#providers.find(({ settings }) => settings.issuer === issuer);
  }
}

function claimedIssuer(token: string): string | undefined {
  try {
    return decodeJwt(token).iss;
  } catch {
    return undefined;
  }
}
