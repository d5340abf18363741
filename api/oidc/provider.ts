import { createRemoteJWKSet, errors, jwtVerify, type JWTPayload, type JWTVerifyGetKey } from 'jose';
import { z } from 'zod';
import { isSecureUrl, type Issuer } from '../../model/config/auth.ts';
import { messageOf } from '../../model/errors.ts';
import { check } from '../../model/input/check.ts';
import { shorten } from '../../model/text.ts';
import { Problem } from '../problem.ts';

const TIMEOUT_MS = 10_000;
const RETRY_MS = 2000;
const CLOCK_SKEW_SECONDS = 30;

const Endpoint = z.string().refine(isSecureUrl, 'must be an https URL');
// GitHub Actions signs nobody in, and so has keys alone.
const Metadata = z.looseObject({
  issuer: z.string(),
  jwks_uri: Endpoint,
  authorization_endpoint: Endpoint.optional(),
  token_endpoint: Endpoint.optional(),
  token_endpoint_auth_methods_supported: z.array(z.string()).default(['client_secret_basic']),
});
type Discovered = z.infer<typeof Metadata> & { keys: JWTVerifyGetKey };

/** One configured issuer. It is first called when needed, so the server starts while it is down. */
export class Provider {
  readonly settings: Issuer;
  #discovered: Promise<Discovered> | undefined;

  constructor(settings: Issuer) {
    this.settings = settings;
  }

  discover(): Promise<Discovered> {
    return (this.#discovered ??= this.#readMetadata().catch((error: unknown) => {
      setTimeout(() => (this.#discovered = undefined), RETRY_MS).unref();
      throw this.#unavailable(error);
    }));
  }

  async verify(token: string, audience: string): Promise<JWTPayload> {
    const { issuer, algorithms } = this.settings;
    const { keys } = await this.discover();
    const pinned = { issuer, audience, algorithms, requiredClaims: ['exp'] };
    try {
      return (await jwtVerify(token, keys, { ...pinned, clockTolerance: CLOCK_SKEW_SECONDS }))
        .payload;
    } catch (error) {
      const aboutToken = error instanceof errors.JOSEError && !KEY_SET_ERRORS.includes(error.code);
      if (!aboutToken) throw this.#unavailable(error);
      throw new Problem(401, `Authorization: the token is not valid: ${error.message}`);
    }
  }

  /** Trades an authorization code for an ID token, which is not yet verified. */
  async redeem(grant: { code: string; code_verifier: string; redirect_uri: string }) {
    const { clientId = '', clientSecret } = this.settings.signIn ?? {};
    const { token_endpoint: url = '', token_endpoint_auth_methods_supported: methods } =
      await this.discover();
    const body = new URLSearchParams({ grant_type: 'authorization_code', ...grant });
    const headers = new Headers();
    if (clientSecret && methods.includes('client_secret_basic')) {
      headers.set(
        'authorization',
        `Basic ${btoa([clientId, clientSecret].map(encodeURIComponent).join(':'))}`,
      );
    } else {
      body.set('client_id', clientId);
      if (clientSecret) body.set('client_secret', clientSecret);
    }
    const reply = await call(url, { method: 'POST', headers, body })
      .then((answer) => answer.json() as Promise<{ id_token?: unknown; error?: string }>)
      .catch((error: unknown) => Promise.reject(this.#unavailable(error)));
    if (typeof reply.id_token === 'string') return reply.id_token;
    const cause = shorten(String(reply.error ?? 'no ID token'), 100);
    throw new Problem(401, `${this.settings.name} did not accept the sign-in: ${cause}.`);
  }

  async #readMetadata(): Promise<Discovered> {
    const { issuer } = this.settings;
    const reply = await call(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
    if (!reply.ok) throw new Error(`its discovery document answered ${reply.status}`);
    const metadata = check(Metadata, await reply.json());
    if (metadata.issuer !== issuer) throw new Error(`it calls itself ${metadata.issuer}`);
    const keys = createRemoteJWKSet(new URL(metadata.jwks_uri), { timeoutDuration: TIMEOUT_MS });
    return { ...metadata, keys };
  }

  #unavailable(error: unknown): Problem {
    const cause = messageOf((error instanceof TypeError && error.cause) || error);
    return new Problem(503, `The issuer ${this.settings.name} cannot be used: ${cause}`);
  }
}

const KEY_SET_ERRORS = ['ERR_JOSE_GENERIC', 'ERR_JWKS_TIMEOUT', 'ERR_JWKS_INVALID'];

function call(url: string, init?: RequestInit): Promise<Response> {
  return fetch(url, { ...init, redirect: 'error', signal: AbortSignal.timeout(TIMEOUT_MS) });
}
