import { readFile } from 'node:fs/promises';
import type { AuthClient, IdentityPoolClientOptions, JWTInput } from 'google-auth-library';
import { proxyFor } from '../../proxy.ts';
import type { GcpAccount } from './settings.ts';

/** Without the second, RBAC would know a service account by its number and not by its address. */
const SCOPES = ['cloud-platform', 'userinfo.email'].map(
  (name) => `https://www.googleapis.com/auth/${name}`,
);
const GOOGLE_TOKEN_URL = 'https://oauth2.googleapis.com/token';

/** A client with no token yet. Without a file, it uses Application Default Credentials. */
export async function signIn({
  credentialsFile,
}: Pick<GcpAccount, 'credentialsFile'> = {}): Promise<AuthClient> {
  const { client, file } = await (credentialsFile ? fromFile(credentialsFile) : fromDefaults());
  const tokenUri = 'token_uri' in file && typeof file.token_uri === 'string' && file.token_uri;
  client.transporter.interceptors.request.add({
    async resolved(request) {
      // gcloud asks for tokens where a key file says. This library alone does not.
      const url =
        tokenUri && request.url.href === GOOGLE_TOKEN_URL ? new URL(tokenUri) : request.url;
      // Its proxy rules would fall back on HTTP_PROXY, and exempt neither loopback nor a range.
      return { ...request, url, ...(!proxyFor(url.href) && { agent: undefined }) };
    },
  });
  return client;
}

async function fromDefaults(): Promise<{ client: AuthClient; file: object }> {
  const { GoogleAuth } = await import('google-auth-library');
  // A token needs no project, and the library would run gcloud to look for one.
  const auth = new GoogleAuth({ scopes: SCOPES, projectId: 'none' });
  return { client: await auth.getClient(), file: auth.jsonContent ?? {} };
}

async function fromFile(path: string): Promise<{ client: AuthClient; file: object }> {
  const { IdentityPoolClient, JWT } = await import('google-auth-library');
  const file = { ...JSON.parse(await readFile(path, 'utf8')) } as JWTInput;
  if (file.type === 'service_account') {
    const { client_email: email, private_key: key, private_key_id: keyId } = file;
    return { client: new JWT({ email, key, keyId, scopes: SCOPES }), file };
  }
  if (file.type === 'external_account') {
    const options = { ...(file as IdentityPoolClientOptions), scopes: SCOPES };
    return { client: new IdentityPoolClient(options), file };
  }
  throw new Error(
    `${path} is neither a service account's key nor a configuration for workload identity federation. Name any other kind in GOOGLE_APPLICATION_CREDENTIALS.`,
  );
}
