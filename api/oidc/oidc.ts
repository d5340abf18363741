import type { FastifyReply, FastifyRequest } from 'fastify';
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

  async fromSession(request: FastifyRequest): Promise<Principal | undefined> {
    if (!this.#hasIssuers) return undefined;
    const session = await this.#cookies.read<Session>(request, 'session');
    const settings = this.#provider(session?.issuer)?.settings;
    if (!session || !settings?.signIn || !session.name.startsWith(`${settings.name}:`))
      return undefined;
    requireOwnPage(request.headers);
    return principalFrom(settings, session.name, session.claims);
  }

  /** Returns where to send the browser. */
  async beginSignIn(reply: FastifyReply, name: string, to: string): Promise<string> {
    const provider = this.#providers.find(({ settings }) => settings.name === name);
    if (!provider?.settings.signIn)
      throw new Problem(404, `Nobody signs in with ${shorten(name, 60)}.`);
    const { url, checks } = await provider.authorize(this.#callback);
    const { state, nonce, verifier } = checks;
    const attempt: Attempt = { issuer: provider.settings.issuer, nonce, verifier, to };
    // Named by the state, which ties the callback to this browser and lets several tabs sign in.
    await this.#cookies.write(reply, `sign-in-${state}`, attempt, SIGN_IN_MS);
    return url.href;
  }

  /** Returns where to send the browser. */
  async finishSignIn(
    reply: FastifyReply,
    query: { state: string; code?: string; iss?: string; error?: string },
  ): Promise<string> {
    const { state, code, iss, error } = query;
    const attempt = this.#hasIssuers
      ? await this.#cookies.read<Attempt>(reply.request, `sign-in-${state}`)
      : undefined;
    const provider = this.#provider(attempt?.issuer);
    if (!attempt || !provider?.settings.signIn) {
      throw new Problem(400, 'This sign-in has expired, or began in another browser.');
    }
    const { settings } = provider;
    if (iss !== undefined && iss !== settings.issuer)
      throw new Problem(400, 'Another issuer answered this sign-in.');
    if (!code)
      throw new Problem(
        401,
        `${settings.name} refused the sign-in: ${shorten(error ?? 'no code', 100)}.`,
      );

    const callback = new URL(`${this.#callback}?${new URLSearchParams(query).toString()}`);
    const claims = await provider.redeem(callback, { ...attempt, state });
    const { name } = principalFrom(settings, nameFrom(settings, claims), claims);
    const session: Session = {
      issuer: settings.issuer,
      name,
      claims: decisiveClaims(settings, claims),
    };
    await this.#cookies.write(reply, 'session', session, this.#sessionMs);
    this.#cookies.clear(reply, `sign-in-${state}`);
    return `${this.#publicUrl}/#${attempt.to}`;
  }

  signOut(reply: FastifyReply): void {
    if (this.#hasIssuers) this.#cookies.clear(reply, 'session');
  }

  /** Without one, the server has no cookie plug-in. */
  get #hasIssuers(): boolean {
    return this.#providers.length > 0;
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
