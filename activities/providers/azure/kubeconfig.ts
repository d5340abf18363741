import { parse } from 'yaml';
import { z } from 'zod';
import { kubeconfigFor } from '../kubeconfig.ts';
import { userKubeconfig, type AksName } from './aks.ts';
import type { Arm } from './arm.ts';
import { boundedCredential } from './connection.ts';

/** The Entra ID application that every AKS API server accepts tokens for. */
const AKS_SERVER_ID = '6dae42f8-4368-4678-94ff-3960e28e3630';

const Kubeconfig = z.object({
  clusters: z.tuple([z.object({ cluster: z.looseObject({ server: z.string() }) })], z.unknown()),
  users: z.tuple([z.object({ user: z.record(z.string(), z.unknown()) })], z.unknown()),
});

/** Where AKS asks for kubelogin, this fetches the token that kubelogin would. It runs no program. */
export async function aksKubeconfig(arm: Arm, at: AksName): Promise<string> {
  const { clusters, users } = readKubeconfig(await userKubeconfig(arm, at), at);
  let { user } = users[0];
  if (user.exec ?? user['auth-provider']) {
    // A new credential has an empty cache, so its token is not one that is about to expire.
    const token = await boundedCredential(arm.accountName, arm.account).getToken(
      `${AKS_SERVER_ID}/.default`,
      {
        abortSignal: arm.signal,
      },
    );
    if (!token) throw new Error(`Entra ID gave no token for AKS cluster ${at.name}`);
    user = { token: token.token };
  }
  return kubeconfigFor(at.name, clusters[0].cluster, user);
}

function readKubeconfig(text: string, { name }: AksName) {
  try {
    return Kubeconfig.parse(parse(text, { logLevel: 'error' }));
  } catch {
    // A parser's message would quote the credentials.
    throw new Error(`Azure gave no usable kubeconfig for AKS cluster ${name}`);
  }
}
