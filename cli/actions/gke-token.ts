// A credential plugin for GKE, so that the image needs neither gcloud nor its plugin.
import { GoogleAuth } from 'google-auth-library';

/** Without the second, RBAC would know a service account by its number and not by its address. */
const SCOPES = ['cloud-platform', 'userinfo.email'].map(
  (name) => `https://www.googleapis.com/auth/${name}`,
);

export async function gkeToken(): Promise<void> {
  // A token needs no project, and the library would run gcloud to look for one.
  const client = await new GoogleAuth({ scopes: SCOPES, projectId: 'none' }).getClient();
  const { token } = await client.getAccessToken();
  const { expiry_date: expiry } = client.credentials;
  const { apiVersion = 'client.authentication.k8s.io/v1' } = JSON.parse(
    process.env.KUBERNETES_EXEC_INFO || '{}',
  ) as { apiVersion?: string };
  const status = { token, expirationTimestamp: expiry ? new Date(expiry) : undefined };
  process.stdout.write(`${JSON.stringify({ apiVersion, kind: 'ExecCredential', status })}\n`);
}
