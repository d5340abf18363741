// What a namespace had in the cloud when its deletion was first seen. The objects that prove this,
// such as a PersistentVolume with its disk's id, may be gone by the time that it is adopted.
import type { CloudFinding, Volume } from '../../model/cloud/findings.ts';
import { Ledger } from '../../model/execution/ledger.ts';
import { journalChanges } from '../../model/execution/observation.ts';
import type { Resource } from '../../model/resource.ts';
import { clusterLabel } from '../../model/spec.ts';
import { adoptionSpec } from '../../model/stuck/adoption.ts';
import type { TerminatingNamespace } from '../../model/stuck/watch.ts';
import { doc, type Archive } from '../archive/archive.ts';
import type { ActivityContext } from '../dependencies.ts';
import { Journal } from '../runs/journal.ts';
import { observe } from '../teardown/observe.ts';
import type { planTeardown } from '../teardown/steps/plan.ts';

type Step = typeof planTeardown;

interface Identities extends TerminatingNamespace {
  findings: CloudFinding[];
  volumes: Volume[];
  /** The cloud resources and DNS records that were to go. */
  resources: Resource[];
}

const folderOf = (cluster: string) => `terminating/${cluster}`;
const identitiesDoc = (cluster: string, uid: string) =>
  doc<Identities>('identities', `${folderOf(cluster)}/${uid}`);

const find = (archive: Archive, cluster: string, uid: string) =>
  archive.skippingDamaged().find(identitiesDoc(cluster, uid));

/** The earliest record stands. */
export async function recordIdentities(
  context: ActivityContext,
  cluster: string,
  { name, uid, since }: TerminatingNamespace,
): Promise<void> {
  const { archive } = context;
  if (await find(archive, cluster, uid)) return;
  const ledger = new Ledger();
  const observed = await observe(context, adoptionSpec(cluster, [{ name, uid }]), { ledger });
  const { findings = [], volumes = [], seen = [] } = journalChanges(observed, ledger, 0) ?? {};
  const resources = seen.filter(({ system }) => system !== 'kubernetes');
  await archive.create(identitiesDoc(cluster, uid), {
    name,
    uid,
    since,
    findings,
    volumes,
    resources,
  });
}

export function forgetIdentities(archive: Archive, cluster: string, uid: string): Promise<void> {
  return archive.store.delete(identitiesDoc(cluster, uid).key);
}

/** The namespaces that have a record. Some may have gone while no worker was running. */
export async function recordedNamespaces(
  archive: Archive,
  cluster: string,
): Promise<TerminatingNamespace[]> {
  const namespaces = [];
  for (const uid of await archive.names(folderOf(cluster))) {
    const found = await find(archive, cluster, uid);
    if (found) namespaces.push({ name: found.name, uid, since: found.since });
  }
  return namespaces;
}

/** Whether a namespace that has gone left work in the cloud. Its name's next user may want that. */
export async function leftSomethingBehind(
  context: ActivityContext,
  cluster: string,
  namespace: TerminatingNamespace,
): Promise<boolean> {
  const { findings, volumes } = (await find(context.archive, cluster, namespace.uid)) ?? {};
  const ledger = new Ledger([{ at: 0, findings, volumes }]);
  const { env, plan } = await observe(context, adoptionSpec(cluster, [namespace]), { ledger });
  return env.names.size > 0 && plan.tasks.some(({ work }) => work.type === 'cloud');
}

/** Wraps a teardown's first step, so that one which `watch` started begins with the record. */
export function recallingIdentities(plan: Step): Step {
  return async (context, input) => {
    const { archive } = context;
    const { id, spec, watched } = input.request;
    const found = watched && (await find(archive, clusterLabel(spec.cluster), watched.uid));
    if (!found) return plan(context, input);
    const journal = await Journal.open(archive, id);
    if (journal.ledger.findings.size + journal.ledger.volumes.size === 0)
      await journal.append({ findings: found.findings, volumes: found.volumes });
    const result = await plan(context, input);
    if (!result.next) return result;
    // Only now, since a listing searches the whole cluster only while nothing has been seen.
    const planned = await Journal.open(archive, id);
    const { seen, spared } = planned.ledger;
    await planned.append({
      seen: found.resources.filter(({ uid }) => !seen.has(uid) && !spared.has(uid)),
    });
    return result;
  };
}
