import { createHash, randomBytes } from 'node:crypto';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { doc } from '../../activities/archive/archive.ts';
import { openArchive } from '../../activities/archive/open.ts';
import { Config, podNamespace } from '../../worker/config.ts';
import { userFolder } from '../../worker/files.ts';
import { clusterNameOf } from './cluster-name.ts';
import type { KubeTarget } from './kubeconfig.ts';

const tokenDoc = doc<string>('local-token', 'keys/local-token');

/** A context that now points at another API server must not resume this one's teardowns. */
function stateFolderOf({ context, server }: KubeTarget): string {
  const digest = createHash('sha256').update(JSON.stringify([context, server]));
  return join(
    userFolder('state'),
    `${clusterNameOf(context)}-${digest.digest('hex').slice(0, 12)}`,
  );
}

/** The config of a server for one context and one user, whose token no other user can read. */
export async function localConfig(target: KubeTarget): Promise<{ config: Config; token: string }> {
  const { context, kubeconfig } = target;
  const dataDir = stateFolderOf(target);
  const folders = { dataDir, archive: join(dataDir, 'archive') };
  const token = await openArchive(folders).writeOnce(tokenDoc, randomBytes(32).toString('hex'));
  const user = { name: userName(), roles: ['requester', 'approver'], token };
  const config = Config.parse({
    ...folders,
    listen: '127.0.0.1:0',
    auth: { tokens: [user], allowSelfApproval: true },
    clusters: { [clusterNameOf(context)]: { kubeconfig, context } },
    ownNamespace: podNamespace(),
  });
  return { config, token };
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user often has no entry in /etc/passwd.
    return process.env.USER || 'local';
  }
}
