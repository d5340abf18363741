// Decides whether to adopt a namespace that `watch` has seen Terminating. All that it relies on is
// in the archive, so any worker may do it, any number of times.
import { randomBytes } from 'node:crypto';
import type { WatchSettings } from '../../model/config/watch.ts';
import { milliseconds } from '../../model/duration.ts';
import { makeId } from '../../model/ids.ts';
import { settingsFor } from '../../model/policy.ts';
import type { Resource } from '../../model/resource.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { adoptionSpec, WATCH_REQUESTER } from '../../model/stuck/adoption.ts';
import { markedIn } from '../../model/stuck/marks.ts';
import { retryAt, type TerminatingNamespace } from '../../model/stuck/watch.ts';
import type { Archive } from '../archive/archive.ts';
import { requestDoc, resultDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { identifyCluster } from '../kubernetes/list-cluster.ts';
import { connect } from '../runs/connect.ts';
import { isStillOpen } from '../runs/open.ts';
import { teardownsCovering } from '../teardown/scope-locks.ts';
import { wasDeclined } from './declined.ts';
import { adoptionDoc, ADOPTIONS } from './documents.ts';
import { leftSomethingBehind, recordIdentities } from './identities.ts';

export interface Watching {
  context: ActivityContext;
  settings: WatchSettings;
  cluster: string;
  /** False if it cannot start now, since too many are running or another has its name. */
  start(request: TeardownRequest): Promise<boolean>;
}

export type Outcome =
  /** Nothing more will be done about it. */
  | { state: 'settled' }
  /** A teardown that `watch` did not start covers it. */
  | { state: 'covered' }
  | { state: 'adopted' }
  | { state: 'waiting'; ms: number };

const BUSY_MS = 10_000;

export async function considerAdoption(
  watching: Watching,
  namespace: TerminatingNamespace,
  isGone: boolean,
): Promise<Outcome> {
  const { context, settings, cluster } = watching;
  const { archive } = context;
  const { started, latest } = await adoptionsOf(archive, namespace);
  const marked = [...(latest?.watched?.marked ?? [])];
  if (latest) {
    if (await isStillOpen(context, latest.id)) return { state: 'adopted' };
    const result = await archive.skippingDamaged().find(resultDoc(latest.id));
    const at = result && retryAt(result.status, started);
    if (!at) return { state: 'settled' };
    if (at > Date.now()) return { state: 'waiting', ms: at - Date.now() };
    marked.push(...markedIn(result.status.refusals));
  }

  const api = await connect(context, cluster);
  const covering = await teardownsCovering(context, (await identifyCluster(api)).uid, [
    namespace.name,
  ]);
  if (covering.size > 0) return { state: 'covered' };
  // Read second: a teardown records a denial before it gives up its locks.
  if (await wasDeclined(archive, namespace)) return { state: 'settled' };

  const { cloud, dns } = settingsFor(context.config, cluster);
  const hasCloud = !!(cloud ?? dns);
  if (isGone && !hasCloud) return { state: 'settled' };
  const dueAt = Date.parse(namespace.since) + milliseconds(settings.after);
  if (api.now < dueAt) {
    if (hasCloud) await recordIdentities(context, cluster, namespace);
    return { state: 'waiting', ms: dueAt - api.now };
  }
  if (isGone && !(await leftSomethingBehind(context, cluster, namespace)))
    return { state: 'settled' };

  const request = await archive.writeOnce(
    adoptionDoc(`${namespace.uid}.${started + 1}`),
    newRequest(watching, namespace, marked),
  );
  if (await watching.start(request)) return { state: 'adopted' };
  if (hasCloud) await recordIdentities(context, cluster, namespace);
  return { state: 'waiting', ms: BUSY_MS };
}

/** A worker may have died between choosing a teardown's id and starting it. That one is not counted. */
async function adoptionsOf(archive: Archive, { uid }: TerminatingNamespace) {
  const { length } = await archive.names(ADOPTIONS, { prefix: `${uid}.` });
  const latest = length > 0 ? await archive.read(adoptionDoc(`${uid}.${length}`)) : undefined;
  if (!latest || (await archive.store.get(requestDoc(latest.id).key)))
    return { started: length, latest };
  return { started: length - 1 };
}

function newRequest(
  { cluster, settings }: Watching,
  namespace: TerminatingNamespace,
  marked: Resource[],
): TeardownRequest {
  return {
    kind: 'teardown',
    id: makeId('teardown', Date.now(), randomBytes(4).toString('hex')),
    requestedBy: WATCH_REQUESTER,
    requestedAt: new Date().toISOString(),
    spec: adoptionSpec(cluster, [namespace], settings.finalizerTimeout ?? settings.after),
    watched: { uid: namespace.uid, marked },
  };
}
