// The oidc-provider library on loopback, with a login page that asks only for a name.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import Provider from 'oidc-provider';
import type { LabServer } from '../../infra/lab/unwind.ts';

export const CLIENT = { clientId: 'unwind-page', clientSecret: 'lab secret+%' };

/** `people` holds each account's claims. */
export async function startIssuer(publicUrl: string, people: Record<string, object> = {}) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const provider = new Provider(url, {
    jwks: { keys: [{ ...(await exportJWK(privateKey)), kid: 'lab' }] },
    clients: [
      {
        client_id: CLIENT.clientId,
        client_secret: CLIENT.clientSecret,
        redirect_uris: [`${publicUrl}/auth/callback`],
        grant_types: ['authorization_code', 'client_credentials'],
      },
    ],
    pkce: { required: () => true },
    claims: { openid: ['sub'], profile: ['groups'], email: ['email', 'email_verified'] },
    conformIdTokenClaims: false,
    cookies: { keys: ['lab'] },
    ttl: {
      AccessToken: 600,
      ClientCredentials: 600,
      Grant: 600,
      IdToken: 600,
      Interaction: 600,
      Session: 600,
    },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
    // The library's own pages load a font from the internet.
    renderError: (context, out) => void (context.body = out),
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: () => ({ scope: '', audience: 'unwind', accessTokenFormat: 'jwt' }),
      },
    },
  });
  const answer = provider.callback();
  const logIn = async (request, reply) => {
    const { pathname, searchParams } = new URL(request.url, url);
    if (!pathname.startsWith('/interaction/')) return answer(request, reply);
    const accountId = searchParams.get('account');
    if (!accountId)
      return reply
        .setHeader('content-type', 'text/html')
        .end('<form><input name="account"></form>');
    const grant = new provider.Grant({ accountId, clientId: CLIENT.clientId });
    grant.addOIDCScope('openid profile email');
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, reply, result);
  };
  server.on('request', (request, reply) => void logIn(request, reply));

  return {
    url,
    /** A JWT under the issuer's own key, with any claims. */
    sign: (claims: object) =>
      new SignJWT({ iss: url, aud: 'unwind', exp: Math.floor(Date.now() / 1000) + 600, ...claims })
        .setProtectedHeader({ alg: 'RS256', kid: 'lab' })
        .sign(privateKey),
    /** An access token that the library itself issues, to the client. */
    async clientToken(): Promise<string> {
      const basic = btoa(Object.values(CLIENT).map(encodeURIComponent).join(':'));
      const reply = await fetch(`${url}/token`, {
        method: 'POST',
        headers: { authorization: `Basic ${basic}` },
        body: new URLSearchParams({ grant_type: 'client_credentials', resource: publicUrl }),
      });
      return (await reply.json()).access_token;
    },
    /** Follows an authorization URL as a browser would, and returns the callback's URL. */
    async authorize(location: string, account: string): Promise<URL> {
      const jar = new Map<string, string>();
      let next = new URL(location);
      while (next.origin === url) {
        if (next.pathname.startsWith('/interaction/')) next.search = `account=${account}`;
        const headers = { cookie: [...jar.values()].join('; ') };
        const reply = await fetch(next, { headers, redirect: 'manual' });
        for (const line of reply.headers.getSetCookie())
          jar.set(line.split('=')[0], line.split(';')[0]);
        if (!reply.headers.has('location')) throw new Error(await reply.text());
        next = new URL(reply.headers.get('location'), url);
      }
      return next;
    },
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** An issuer has to know the server's address, so the server learns of it at a restart. */
export async function restartWithIssuers(server: LabServer, oidc: object[]): Promise<void> {
  const config = JSON.parse(readFileSync(server.configFile, 'utf8'));
  const auth = { ...config.auth, oidc };
  writeFileSync(server.configFile, JSON.stringify({ ...config, publicUrl: server.url, auth }));
  await server.restart();
}
