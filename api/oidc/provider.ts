import { createRemoteJWKSet, errors, jwtVerify, type JWTPayload, type JWTVerifyGetKey } from 'jose';
import type * as client from 'openid-client';
import { z } from 'zod';
import { isSecureUrl, type Issuer } from '../../model/config/auth.ts';
import { messageOf } from '../../model/errors.ts';
import { check } from '../../model/input/check.ts';
import { shorten } from '../../model/text.ts';
import { Problem } from '../problem.ts';

const TIMEOUT_SECONDS = 10;
const RETRY_MS = 2000;
const CLOCK_SKEW_SECONDS = 30;

const Endpoint = z.string().refine(isSecureUrl, 'must be an https URL');
// GitHub Actions signs nobody in, and so has keys alone.
const Metadata = z.object({
  issuer: z.string(),
  jwks_uri: Endpoint,
  authorization_endpoint: Endpoint.optional(),
  token_endpoint: Endpoint.optional(),
  token_endpoint_auth_methods_supported: z.array(z.string()).default(['client_secret_basic']),
});

interface Discovered {
  configuration: client.Configuration;
  keys: JWTVerifyGetKey;
}

/** What ties an issuer's answer to the sign-in that asked for it. */
export interface SignInChecks {
  state: string;
  nonce: string;
  verifier: string;
}

/** It is slow to load, and most servers and every local command never need it. */
const loadClient = () => import('openid-client');

/** One configured issuer. It is first called when needed, so the server starts while it is down. */
export class Provider {
  readonly settings: Issuer;
  #discovered: Promise<Discovered> | undefined;

  constructor(settings: Issuer) {
    this.settings = settings;
  }

  async verify(token: string, audience: string): Promise<JWTPayload> {
    const { issuer, algorithms } = this.settings;
    const { keys } = await this.#discover();
    const required = { issuer, audience, algorithms, requiredClaims: ['exp'] };
    try {
      return (await jwtVerify(token, keys, { ...required, clockTolerance: CLOCK_SKEW_SECONDS }))
        .payload;
    } catch (error) {
      const aboutToken = error instanceof errors.JOSEError && !KEY_SET_ERRORS.includes(error.code);
      if (!aboutToken) throw this.#unavailable(error);
      throw new Problem(401, `Authorization: the token is not valid: ${error.message}`);
    }
  }

  /** Where to send the browser, and what its return is checked against. */
  async authorize(redirectUri: string): Promise<{ url: URL; checks: SignInChecks }> {
    const [openid, { configuration }] = await Promise.all([loadClient(), this.#discover()]);
    if (!configuration.serverMetadata().authorization_endpoint)
      throw new Problem(503, `The issuer ${this.settings.name} has no authorization_endpoint.`);
    const [state, nonce] = [openid.randomState(), openid.randomNonce()];
    const verifier = openid.randomPKCECodeVerifier();
    const url = openid.buildAuthorizationUrl(configuration, {
      redirect_uri: redirectUri,
      scope: [...new Set(['openid', ...(this.settings.signIn?.scopes ?? [])])].join(' '),
      state,
      nonce,
      code_challenge: await openid.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    });
    return { url, checks: { state, nonce, verifier } };
  }

  /** Trades the callback's authorization code for the claims of an ID token. */
  async redeem(callback: URL, { state, nonce, verifier }: SignInChecks): Promise<JWTPayload> {
    const [openid, { configuration }] = await Promise.all([loadClient(), this.#discover()]);
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    const { id_token: token = '' } = await openid
      .authorizationCodeGrant(configuration, callback, checks)
      .catch((error: unknown) => {
        throw this.#signInProblem(openid, error);
      });
    // The library trusts the token endpoint, and checks neither the signature nor `algorithms`.
    const { client_id: clientId } = configuration.clientMetadata();
    const claims = await this.verify(token, clientId);
    if ((claims.azp ?? clientId) !== clientId) throw new Problem(401, ANOTHER_SIGN_IN);
    return claims;
  }

  #discover(): Promise<Discovered> {
    return (this.#discovered ??= this.#configure().catch((error: unknown) => {
      setTimeout(() => (this.#discovered = undefined), RETRY_MS).unref();
      throw this.#unavailable(error);
    }));
  }

  async #configure(): Promise<Discovered> {
    const openid = await loadClient();
    const { issuer, signIn } = this.settings;
    const { clientId = 'unwind', clientSecret } = signIn ?? {};
    // Called for each token request, by when discovery has said which methods the issuer takes.
    const authenticate: client.ClientAuth = (server, ...rest) => {
      const methods = Metadata.parse(server).token_endpoint_auth_methods_supported;
      const withSecret = methods.includes('client_secret_basic')
        ? clientSecretBasic
        : openid.ClientSecretPost;
      (clientSecret ? withSecret(clientSecret) : openid.None())(server, ...rest);
    };
    // The config and `Metadata` allow http on loopback only, which the library cannot express.
    const options = { timeout: TIMEOUT_SECONDS, execute: [openid.allowInsecureRequests] };
    const url = new URL(issuer);
    const configuration = await openid.discovery(url, clientId, {}, authenticate, options);
    const metadata = check(Metadata, configuration.serverMetadata());
    // The library compares them as URLs, but a token's `iss` is compared as text.
    if (metadata.issuer !== issuer) throw new Error(`it calls itself ${metadata.issuer}`);
    const timeoutDuration = TIMEOUT_SECONDS * 1000;
    const keys = createRemoteJWKSet(new URL(metadata.jwks_uri), { timeoutDuration });
    return { configuration, keys };
  }

  #signInProblem(openid: typeof client, error: unknown): Problem {
    const refused = (cause: string) =>
      new Problem(401, `${this.settings.name} did not accept the sign-in: ${shorten(cause, 100)}.`);
    if (error instanceof openid.ResponseBodyError) return refused(error.error);
    if (error instanceof openid.WWWAuthenticateChallengeError)
      return refused(error.cause[0]?.parameters.error ?? 'invalid_client');
    const code = error instanceof openid.ClientError ? error.code : undefined;
    if (code === 'OAUTH_JWT_CLAIM_COMPARISON_FAILED') return new Problem(401, ANOTHER_SIGN_IN);
    const invalid =
      code === 'OAUTH_INVALID_RESPONSE' || code === 'OAUTH_JWT_TIMESTAMP_CHECK_FAILED';
    return invalid ? refused(causeOf(error)) : this.#unavailable(error);
  }

  #unavailable(error: unknown): Problem {
    return new Problem(503, `The issuer ${this.settings.name} cannot be used: ${causeOf(error)}`);
  }
}

const KEY_SET_ERRORS = ['ERR_JOSE_GENERIC', 'ERR_JWKS_TIMEOUT', 'ERR_JWKS_INVALID'];
const ANOTHER_SIGN_IN = 'The ID token was issued for another sign-in.';

/** The library's own also escapes `-`, `_` and `.`, which fails at an issuer that does not decode. */
function clientSecretBasic(secret: string): client.ClientAuth {
  return (_server, { client_id: clientId }, _body, headers) => {
    const credentials = [clientId, secret].map(encodeURIComponent).join(':');
    headers.set('authorization', `Basic ${btoa(credentials)}`);
  };
}

/** fetch and the library both wrap the error that names the cause. */
function causeOf(error: unknown): string {
  const { cause } = error as Error;
  if (cause instanceof Response) return `${messageOf(error)} (it answered ${cause.status})`;
  return messageOf(cause instanceof Error ? cause : error);
}
