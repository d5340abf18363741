// Two teardowns under different names must not work on the same things.
import { createHash } from 'node:crypto';
import pLimit from 'p-limit';
import { clusterLabel } from '../../model/spec.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { isGroupName } from '../../model/stuck/adoption.ts';
import { WORKFLOW_TYPES } from '../../workflows/contract.ts';
import { doc } from '../archive/archive.ts';
import { requestInMemo } from '../archive/requests.ts';
import type { Dependencies } from '../dependencies.ts';
import { isStillOpen } from '../runs/open.ts';
import { plannedUidsDoc, type PlannedUids } from './documents.ts';

interface ScopeLock {
  what: string;
  runId: string;
  name: string;
}

/** A run that asks for locks, or asks who has them. */
type Asker = Pick<TeardownRequest, 'id' | 'spec'>;

const WHOLE = 'the whole cluster';
const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 24);
const folderOf = (cluster: string) => `claims/${digest(cluster)}`;
const namespaceLock = (name: string) => `the namespace ${name}`;
const lockDoc = (folder: string, name: string) => doc<ScopeLock>('claim', `${folder}/${name}`);

function locksFor({ spec }: Asker, { scope, cluster, managed }: PlannedUids) {
  const parts = [
    ...scope.namespaces.map(({ name }) => namespaceLock(name)),
    ...scope.objects.map(({ key }) => key.replace(/^[^/]*\/([^/]*)\/\//, '$1 ')),
    ...(spec.orphans ? ["the cluster's orphans"] : []),
  ];
  return {
    // By identity where there is one, since two names in the config can mean one cluster.
    folder: folderOf(cluster?.uid ?? managed?.cloudId ?? clusterLabel(spec.cluster)),
    wanted: spec.deleteCluster ? [WHOLE] : parts.sort(),
  };
}

/** Locks the scope, or says which running teardown already has part of it. */
export async function lockScope(
  context: Dependencies,
  request: TeardownRequest,
  plannedUids: PlannedUids,
): Promise<string | undefined> {
  const { folder, wanted } = locksFor(request, plannedUids);
  for (const what of wanted) {
    // A lock whose run has died is never overwritten: the next number is taken, by one writer only.
    for (let mine = false; ;) {
      const { names, locks } = await readLocks(context, request, folder, digest(what));
      const other = await otherHolder(context, request, locks);
      if (other) return other;
      if (mine || locks.some(({ runId }) => runId === request.id)) break;
      const next = 1 + Math.max(0, ...names.map((name) => Number(name.split('-')[1])));
      const lock = { what, runId: request.id, name: request.spec.name };
      mine = await context.archive.create(lockDoc(folder, `${digest(what)}-${next}`), lock);
    }
  }
  const prefix = request.spec.deleteCluster ? '' : digest(WHOLE);
  return otherHolder(context, request, (await readLocks(context, request, folder, prefix)).locks);
}

/** Says which running teardown covers part of the scope, if one does. It takes no lock. */
export async function findCoveringTeardown(
  context: Dependencies,
  request: Asker,
  plannedUids: PlannedUids,
): Promise<string | undefined> {
  const { folder, wanted } = locksFor(request, plannedUids);
  for (const prefix of request.spec.deleteCluster ? [''] : [...wanted, WHOLE].map(digest)) {
    const { locks } = await readLocks(context, request, folder, prefix);
    const other = await otherHolder(context, request, locks);
    if (other) return other;
  }
  return undefined;
}

/** For each of these namespaces that a running teardown covers, that teardown's id. */
export async function teardownsCovering(
  context: Dependencies,
  clusterUid: string,
  namespaces: string[],
): Promise<Map<string, string>> {
  const folder = folderOf(clusterUid);
  const wanted = new Set([WHOLE, ...namespaces.map(namespaceLock)].map(digest));
  const names = (await context.archive.names(folder)).filter((name) =>
    wanted.has(name.split('-')[0] ?? ''),
  );
  const read = await pLimit(16).map(names, (name) => readLock(context, { id: '' }, folder, name));
  const holders = new Map<string, string>();
  const byRun = Map.groupBy(
    read.filter((lock) => typeof lock === 'object'),
    ({ runId }) => runId,
  );
  await pLimit(16).map(byRun, async ([runId, locks]) => {
    if (await isStillOpen(context, runId)) for (const { what } of locks) holders.set(what, runId);
  });
  return new Map(
    namespaces.flatMap((name) => {
      const runId = holders.get(namespaceLock(name)) ?? holders.get(WHOLE);
      return runId ? [[name, runId]] : [];
    }),
  );
}

/**
 * What is left to an adoption of several namespaces, if other teardowns have taken only some. `watch`
 * can adopt one at any moment, and that must not refuse the rest.
 */
export async function withoutCovered(
  context: Dependencies,
  { id, spec }: Asker,
  planned: PlannedUids,
): Promise<PlannedUids | undefined> {
  const { scope, cluster, hooks } = planned;
  if (!isGroupName(spec) || !cluster) return undefined;
  const names = scope.namespaces.map(({ name }) => name);
  const covering = await teardownsCovering(context, cluster.uid, names);
  const isOurs = (name = '') => (covering.get(name) ?? id) === id;
  const namespaces = scope.namespaces.filter(({ name }) => isOurs(name));
  if (namespaces.length === 0 || namespaces.length === names.length) return undefined;
  const rest = hooks?.filter(({ environment }) => isOurs(environment));
  return { ...planned, scope: { ...scope, namespaces }, hooks: rest };
}

export async function unlockScope(
  context: Dependencies,
  request: TeardownRequest,
  plannedUids: PlannedUids,
): Promise<void> {
  const { folder, wanted } = locksFor(request, plannedUids);
  for (const what of wanted) {
    for (const name of await context.archive.names(folder, { prefix: digest(what) })) {
      const lock = await readLock(context, request, folder, name);
      if (lock === 'unowned' || lock?.runId === request.id)
        await context.archive.store.delete(lockDoc(folder, name).key);
    }
  }
}

async function otherHolder(context: Dependencies, { id }: Asker, locks: ScopeLock[]) {
  for (const { runId, name, what } of locks) {
    if (runId !== id && (await isStillOpen(context, runId)))
      return `The running teardown ${runId} (${name}) already covers ${what}.`;
  }
  return undefined;
}

async function readLocks(context: Dependencies, asker: Asker, folder: string, prefix: string) {
  const names = await context.archive.names(folder, { prefix });
  const locks = await Promise.all(names.map((name) => readLock(context, asker, folder, name)));
  return { names, locks: locks.filter((lock) => typeof lock === 'object') };
}

/**
 * A damaged lock no longer says whose it is, so the running teardowns' scopes are searched for it.
 * `unowned`: it is damaged, and no teardown but the asker's could hold it.
 */
async function readLock(
  { archive: strict, temporal }: Dependencies,
  asker: Pick<Asker, 'id'>,
  folder: string,
  name: string,
): Promise<ScopeLock | 'unowned' | undefined> {
  const archive = strict.skippingDamaged();
  const lock = await archive.find(lockDoc(folder, name));
  if (archive.damaged.length === 0) return lock;
  const query = `WorkflowType = '${WORKFLOW_TYPES.teardown}' AND ExecutionStatus = 'Running'`;
  for await (const execution of temporal.workflow.list({ query })) {
    const other = requestInMemo(execution);
    if (other?.kind !== 'teardown' || other.id === asker.id) continue;
    const plannedUids = await archive.find(plannedUidsDoc(other.id));
    const theirs = plannedUids && locksFor(other, plannedUids);
    const what = theirs?.wanted.find((each) => name.startsWith(digest(each)));
    if (what && theirs?.folder === folder) return { what, runId: other.id, name: other.spec.name };
  }
  return 'unowned';
}
