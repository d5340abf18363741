// Google's token endpoint, and credentials that lead to it and to no metadata server.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal, type Answer, type Call } from '../json-api.ts';

/** A GKE cluster's API server is shown it too. Pass it to `startCluster` among its `tokens`. */
export const LAB_GOOGLE_TOKEN = 'lab-google-token';
const SUBJECT_TOKEN = 'lab-service-account-token';

/** For workload identity federation. Returns the file's path. */
export function writeCredentials(folder: string, origin: string): string {
  const [file, credentialsFile] = [join(folder, 'token'), join(folder, 'credentials.json')];
  const credentials = {
    type: 'external_account',
    audience:
      '//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/lab/providers/lab',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: `${origin}/token`,
    credential_source: { file },
  };
  writeFileSync(file, SUBJECT_TOKEN);
  writeFileSync(credentialsFile, JSON.stringify(credentials));
  return credentialsFile;
}

/** It takes a service account key's assertion on trust. */
export function signIn({ path, body }: Call): Answer | undefined {
  if (path !== '/token') return undefined;
  if (body?.subject_token !== SUBJECT_TOKEN && !body?.assertion) {
    return { status: 400, body: { error: 'invalid_grant', error_description: 'Unknown token.' } };
  }
  const token = { token_type: 'Bearer', expires_in: 3599, access_token: LAB_GOOGLE_TOKEN };
  return { status: 200, body: token };
}

export function checkToken({ headers }: Call): void {
  if (headers.authorization !== `Bearer ${LAB_GOOGLE_TOKEN}`) {
    throw new Refusal(401, 'authError', 'Request had invalid authentication credentials.');
  }
}
