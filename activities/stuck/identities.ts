// What a namespace had in the cloud when its deletion was first seen. The objects that prove this,
// such as a PersistentVolume with its disk's id, may be gone by the time that it is adopted.
import type { CloudFinding, Volume } from '../../model/cloud/findings.ts';
import { Ledger } from '../../model/execution/ledger.ts';
import { journalChanges } from '../../model/execution/observation.ts';
import { findRefusals } from '../../model/planning/refusals.ts';
import type { Resource } from '../../model/resource.ts';
import { clusterLabel } from '../../model/spec.ts';
import { adoptionSpec } from '../../model/stuck/adoption.ts';
import { markedIn } from '../../model/stuck/marks.ts';
import { recallVolume } from '../../model/stuck/volumes.ts';
import type { TerminatingNamespace } from '../../model/stuck/watch.ts';
import { doc, type Archive } from '../archive/archive.ts';
import type { ActivityContext } from '../dependencies.ts';
import { Journal } from '../runs/journal.ts';
import { observe, type ObserveOptions } from '../teardown/observe.ts';
import type { planTeardown } from '../teardown/steps/plan.ts';

type Step = typeof planTeardown;

interface InCluster extends TerminatingNamespace {
  volumes: Volume[];
  marked?: Resource[];
}

interface InCloud {
  findings: CloudFinding[];
  /** The cloud resources and DNS records that were to go. */
  resources: Resource[];
}

const folderOf = (cluster: string) => `terminating/${cluster}`;
const inClusterDoc = (cluster: string, uid: string) =>
  doc<InCluster>('terminating', `${folderOf(cluster)}/${uid}`);
const inCloudDoc = (cluster: string, uid: string) =>
  doc<InCloud>('identities', `${folderOf(cluster)}/${uid}.cloud`);
const lastStateDoc = (cluster: string, uid: string, volume: Volume) =>
  doc<Volume>('volume', `${folderOf(cluster)}/${uid}.${volume.uid}`);

/** The earliest record stands. The cluster's part is written first, in case the cloud is down. */
export async function recordIdentities(
  context: ActivityContext,
  cluster: string,
  { name, uid, since }: TerminatingNamespace,
): Promise<void> {
  const archive = context.archive.skippingDamaged();
  if (await archive.find(inCloudDoc(cluster, uid))) return;
  const ledger = new Ledger();
  const beforeCloud: ObserveOptions['beforeCloud'] = async (
    { namespaces, volumes: all },
    env,
    kept,
  ) => {
    const isReplaced = namespaces.length === 0;
    const volumes = isReplaced ? [] : all.filter(({ claim }) => claim?.namespace === name);
    const marked = markedIn(findRefusals(env, kept, []));
    await archive.create(inClusterDoc(cluster, uid), { name, uid, since, volumes, marked });
  };
  const spec = adoptionSpec(cluster, [{ name, uid }]);
  const observed = await observe(context, spec, { ledger, beforeCloud });
  const { findings = [], seen = [] } = journalChanges(observed, ledger, 0) ?? {};
  const resources = seen.filter(({ system }) => system !== 'kubernetes');
  await archive.create(inCloudDoc(cluster, uid), { findings, resources });
}

/** For a volume of the namespace with this UID, whose deletion a watch has just reported. */
export function recordLastState(archive: Archive, cluster: string, uid: string, volume: Volume) {
  return archive.write(lastStateDoc(cluster, uid, volume), volume);
}

export async function forgetIdentities(archive: Archive, cluster: string, uid: string) {
  const folder = folderOf(cluster);
  // The record that a restart looks for goes last.
  for (const name of await archive.names(folder, { prefix: `${uid}.` }))
    if (name !== uid) await archive.store.delete(`${folder}/${name}.json`);
  await archive.store.delete(inClusterDoc(cluster, uid).key);
}

/** The namespaces that have a record. Some may have gone while no worker was running. */
export async function recordedNamespaces(
  archive: Archive,
  cluster: string,
): Promise<TerminatingNamespace[]> {
  const namespaces = [];
  for (const uid of await archive.names(folderOf(cluster))) {
    if (uid.includes('.')) continue;
    const found = await archive.skippingDamaged().find(inClusterDoc(cluster, uid));
    if (found) namespaces.push({ name: found.name, uid, since: found.since });
  }
  return namespaces;
}

async function recall(strict: Archive, cluster: string, uid: string) {
  const archive = strict.skippingDamaged();
  const inCluster = await archive.find(inClusterDoc(cluster, uid));
  const { findings = [], resources = [] } = (await archive.find(inCloudDoc(cluster, uid))) ?? {};
  const volumes = [];
  for (const first of inCluster?.volumes ?? [])
    volumes.push(recallVolume(first, await archive.find(lastStateDoc(cluster, uid, first))));
  return { findings, resources, volumes, marked: inCluster?.marked ?? [] };
}

/** Whether a namespace that has gone left work in the cloud. Its name's next user may want that. */
export async function leftSomethingBehind(
  context: ActivityContext,
  cluster: string,
  namespace: TerminatingNamespace,
): Promise<boolean> {
  const { findings, volumes } = await recall(context.archive, cluster, namespace.uid);
  const ledger = new Ledger([{ at: 0, findings, volumes }]);
  const { env, plan } = await observe(context, adoptionSpec(cluster, [namespace]), { ledger });
  return env.names.size > 0 && plan.tasks.some(({ work }) => work.type === 'cloud');
}

/** Wraps a teardown's first step, so that one which `watch` started begins with the record. */
export function recallingIdentities(plan: Step): Step {
  return async (context, input) => {
    const { archive } = context;
    const { id, spec, watched } = input.request;
    if (!watched) return plan(context, input);
    const record = await recall(archive, clusterLabel(spec.cluster), watched.uid);
    const { findings, volumes, resources } = record;
    const marked = [...record.marked, ...(watched.marked ?? [])];
    if (findings.length + volumes.length + marked.length === 0) return plan(context, input);
    const journal = await Journal.open(archive, id);
    const { ledger } = journal;
    if (ledger.findings.size + ledger.volumes.size + ledger.marked.length === 0)
      await journal.append({ findings, volumes, marked });
    const result = await plan(context, input);
    if (!result.next) return result;
    // Only now, since a listing searches the whole cluster only while nothing has been seen.
    const planned = await Journal.open(archive, id);
    const { seen, spared } = planned.ledger;
    await planned.append({
      seen: resources.filter(({ uid }) => !seen.has(uid) && !spared.has(uid)),
    });
    return result;
  };
}
