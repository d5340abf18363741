// Two teardowns under different names must not work on the same things.
import { createHash } from 'node:crypto';
import { clusterLabel } from '../../model/spec.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { doc } from '../archive/archive.ts';
import type { ActivityContext } from '../dependencies.ts';
import { isStillOpen } from '../runs/open.ts';
import type { PlannedUids } from './documents.ts';

interface Claim {
  what: string;
  runId: string;
  name: string;
}

const WHOLE = 'the whole cluster';
const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 24);
const claimDoc = (folder: string, name: string) => doc<Claim>('claim', `${folder}/${name}`);

function claimsOf({ spec }: TeardownRequest, { scope, cluster, managed }: PlannedUids) {
  const parts = [
    ...scope.namespaces.map(({ name }) => `the namespace ${name}`),
    ...scope.objects.map(({ key }) => key.replace(/^[^/]*\/([^/]*)\/\//, '$1 ')),
    ...(spec.orphans ? ["the cluster's orphans"] : []),
  ];
  return {
    // By identity where there is one, since two names in the config can mean one cluster.
    folder: `claims/${digest(cluster?.uid ?? managed?.cloudId ?? clusterLabel(spec.cluster))}`,
    wanted: spec.deleteCluster ? [WHOLE] : parts.sort(),
  };
}

/** Claims the scope, or says which running teardown already has part of it. */
export async function lockScope(
  context: ActivityContext,
  request: TeardownRequest,
  plannedUids: PlannedUids,
): Promise<string | undefined> {
  const { archive } = context;
  const { folder, wanted } = claimsOf(request, plannedUids);
  const read = async (prefix: string) => {
    const names = await archive.names(folder, { prefix });
    const claims = await Promise.all(names.map((name) => archive.find(claimDoc(folder, name))));
    return { names, claims: claims.filter((claim) => claim !== undefined) };
  };
  const rivalIn = async (claims: Claim[]) => {
    for (const claim of claims) {
      if (claim.runId !== request.id && (await isStillOpen(context, claim.runId))) {
        return `The running teardown ${claim.runId} (${claim.name}) already covers ${claim.what}.`;
      }
    }
    return undefined;
  };

  for (const what of wanted) {
    // A claim whose run has died is never overwritten: the next number is taken, by one writer only.
    for (let mine = false; ;) {
      const { names, claims } = await read(digest(what));
      const rival = await rivalIn(claims);
      if (rival) return rival;
      if (mine || claims.some(({ runId }) => runId === request.id)) break;
      const next = 1 + Math.max(0, ...names.map((name) => Number(name.split('-')[1])));
      const claim = {
        what,
        runId: request.id,
        name: request.spec.name,
      };
      mine =
        (await archive.writeOnce(claimDoc(folder, `${digest(what)}-${next}`), claim)).runId ===
        request.id;
    }
  }
  return rivalIn((await read(request.spec.deleteCluster ? '' : digest(WHOLE))).claims);
}

export async function unlockScope(
  { archive }: ActivityContext,
  request: TeardownRequest,
  plannedUids: PlannedUids,
): Promise<void> {
  const { folder, wanted } = claimsOf(request, plannedUids);
  for (const what of wanted) {
    for (const name of await archive.names(folder, { prefix: digest(what) })) {
      const claim = claimDoc(folder, name);
      if ((await archive.find(claim))?.runId === request.id) await archive.store.delete(claim.key);
    }
  }
}
