// Entra ID's two endpoints for a client secret or a pod's token, and the check of the tokens that they give out.
import { Refusal, type Answer, type Call } from './store.ts';

export const LAB_AZURE_ENV = {
  AZURE_TENANT_ID: '99999999-8888-7777-6666-555555555555',
  AZURE_CLIENT_ID: '00000000-0000-0000-0000-00000000c11e',
  AZURE_CLIENT_SECRET: 'lab-client-secret',
};

/** The ServiceAccount token that the identity is federated with. */
export const LAB_FEDERATED_TOKEN = 'lab-federated-token';

/** What an Entra ID cluster's API server is shown. Pass it to `startCluster` among its `tokens`. */
export const LAB_ENTRA_TOKEN = 'lab-entra-token';
const AKS_SCOPE = '6dae42f8-4368-4678-94ff-3960e28e3630/.default';
const ARM_TOKEN = 'lab-resource-manager-token';

export function signIn({ path, body }: Call, origin: string): Answer | undefined {
  const tenant = `/${LAB_AZURE_ENV.AZURE_TENANT_ID}`;
  if (path === `${tenant}/v2.0/.well-known/openid-configuration`) {
    const base = `${origin}${tenant}`;
    const endpoints = {
      issuer: `${base}/v2.0`,
      authorization_endpoint: `${base}/oauth2/v2.0/authorize`,
      token_endpoint: `${base}/oauth2/v2.0/token`,
      end_session_endpoint: `${base}/oauth2/v2.0/logout`,
      jwks_uri: `${base}/discovery/v2.0/keys`,
    };
    return { status: 200, body: endpoints };
  }
  if (path !== `${tenant}/oauth2/v2.0/token`) return undefined;
  const federated = body?.client_assertion === LAB_FEDERATED_TOKEN;
  if (!body || (!federated && body.client_secret !== LAB_AZURE_ENV.AZURE_CLIENT_SECRET)) {
    return { status: 401, body: { error: 'invalid_client', error_description: 'Wrong secret.' } };
  }
  const tokens = { [`${origin}/.default`]: ARM_TOKEN, [AKS_SCOPE]: LAB_ENTRA_TOKEN };
  const token = tokens[String(body.scope).split(' ')[0] ?? ''] ?? 'lab-token-for-something-else';
  return { status: 200, body: { token_type: 'Bearer', expires_in: 3599, access_token: token } };
}

export function checkToken({ headers }: Call): void {
  if (headers.authorization !== `Bearer ${ARM_TOKEN}`) {
    throw new Refusal(401, 'InvalidAuthenticationToken', 'The access token is invalid.');
  }
}
