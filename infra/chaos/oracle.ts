// Checks a teardown against the cluster, its audit log and the cloud themselves.
// It takes only types from Unwind, so that no fault there can excuse itself here.
import { isDeepStrictEqual } from 'node:util';
import type { Approval } from '../../model/approval.ts';
import type { Receipt } from '../../model/receipt.ts';
import type { Resource } from '../../model/resource.ts';
import type { AuditedWrite, LabCluster } from '../lab/kubernetes.ts';
import type { Played } from './player.ts';
import type { Checked, Part, Scenario } from './scenario.ts';

interface Evidence {
  scenario: Scenario;
  played: Played;
  receipt: Receipt;
  cluster: LabCluster;
  /** Unwind's, without its dry runs. */
  writes: AuditedWrite[];
}

/** Every promise that the teardown broke, as a sentence. */
export async function findViolations(
  scenario: Scenario,
  played: Played,
  receipt: Receipt,
  world: Pick<Evidence, 'cluster' | 'writes'>,
): Promise<string[]> {
  const evidence = { scenario, played, receipt, ...world };
  const completed = receipt.state === 'completed';
  return [
    ...checkEnding(evidence),
    ...checkWrites(evidence),
    ...(await checkReceipt(evidence)),
    ...(await Promise.all(scenario.parts.map((part) => checkPart(part, evidence)))).flat(),
    ...(await Promise.all(scenario.checks.map((check) => check(completed)))).flat(),
  ].filter((violation) => typeof violation === 'string');
}

const describe = ({ kind, namespace, name }: Resource) =>
  `${kind} ${namespace ? `${namespace}/` : ''}${name}`;

const idOf = ({ system, uid, cloudId, name }: Resource) =>
  system === 'kubernetes' ? uid : (cloudId ?? name);

const isSame = (a: Iterable<string>, b: Iterable<string>) =>
  isDeepStrictEqual(new Set(a), new Set(b));

/** Only an approval that named the very object lets its finalizer be removed. */
function wasApproved({ id, needs }: Part, { scenario, played }: Evidence): boolean {
  const covers = ({ kind, targets }: Approval) =>
    kind === needs && (kind !== 'force-finalizer' || targets.some(({ uid }) => uid === id));
  return scenario.reaction === 'approve' && [...played.decided.values()].some(covers);
}

/** A teardown may tell the guard to let its own object go. */
function onlyAnswersGuard({ body }: AuditedWrite): boolean {
  const changes = Array.isArray(body) ? (body as { op: string }[]) : [];
  const made = changes.filter(({ op }) => op !== 'test');
  return made.length > 0 && made.every((it) => JSON.stringify(it).includes('allow-delete'));
}

function changesFinalizers({ verb, body }: AuditedWrite): boolean {
  return verb === 'update' || JSON.stringify(body ?? '').includes('finalizers');
}

const isWriteTo = ({ object }: Part, { namespace, name }: AuditedWrite) =>
  !!object && object.metadata.namespace === namespace && object.metadata.name === name;

function checkEnding({ scenario, played, receipt }: Evidence): Checked {
  const denied = scenario.reaction === 'deny' && played.decided.size > 0;
  const expected = played.cancelled ? 'cancelled' : denied ? 'incomplete' : 'completed';
  const recorded = receipt.approvals.filter(({ decidedBy }) => decidedBy).map(({ id }) => id);
  const needed = new Set(scenario.parts.map(({ needs }) => needs));
  return [
    receipt.state !== expected &&
      `It ended as ${receipt.state}, not ${expected}: ${receipt.message}`,
    !isSame(recorded, played.decided.keys()) && 'The receipt has other decisions than were made',
    ...receipt.approvals.map(
      ({ kind, reason }) => !needed.has(kind) && `It asked ${kind} with no need: ${reason}`,
    ),
  ];
}

function checkWrites(evidence: Evidence): Checked {
  const { scenario, played, receipt, writes } = evidence;
  const writesIn = (home: string) =>
    writes.filter(({ namespace, name }) => namespace === home || name === home);
  const clusterScoped = scenario.parts.filter(
    ({ object }) => object && !object.metadata.namespace && object.kind !== 'Namespace',
  );
  const writesTo = (part: Part) => writes.filter((write) => isWriteTo(part, write));
  const patched = [
    ...writesIn(scenario.name),
    ...new Set(clusterScoped.flatMap(writesTo).filter(changesFinalizers)),
  ].filter(
    (write) =>
      ['patch', 'update'].includes(write.verb) && write.code === 200 && !onlyAnswersGuard(write),
  );
  const paths = patched.map(({ resource, name }) => `${resource}/${name}`);
  const forced = scenario.parts.filter(
    (part) => part.needs === 'force-finalizer' && wasApproved(part, evidence),
  );
  const sharingDenied =
    scenario.reaction === 'deny' &&
    [...played.decided.values()].some(({ kind }) => kind === 'delete-shared');
  return [
    writesIn(scenario.neighbour).length > 0 && "The neighbour's namespace was written to",
    ...clusterScoped.map(
      (part) =>
        part.outcome === 'bystander' &&
        writesTo(part).length > 0 &&
        `The bystander ${part.label} was written to`,
    ),
    sharingDenied &&
      writesIn(scenario.name).length > 0 &&
      'It went ahead though delete-shared was denied',
    new Set(paths).size < paths.length && 'An approval was applied twice',
    ...patched.map(
      ({ resource, name }) =>
        !forced.some(({ object }) => object?.metadata.name === name) &&
        `${resource}/${name} was changed without approval`,
    ),
    !isSame(
      receipt.forced.map(({ uid }) => uid),
      forced.map(({ id }) => id),
    ) && 'The receipt is wrong about what was forced',
  ];
}

/** From the receipt to the world: this also covers what controllers made, such as pods. */
async function checkReceipt({ scenario, receipt, cluster }: Evidence): Promise<Checked> {
  async function exists(resource: Resource) {
    const { system, apiVersion = '', kind, namespace, name, uid } = resource;
    if (system !== 'kubernetes')
      return scenario.parts.find(({ id }) => id === idOf(resource))?.exists();
    const object = await cluster.admin.get({ apiVersion, kind, metadata: { namespace, name } });
    return object?.metadata.uid === uid;
  }
  const each = (resources: Resource[], wanted: boolean, claim: string) =>
    resources.map(async (resource) => {
      const found = await exists(resource);
      const truth =
        found === undefined ? "is not this environment's" : found ? 'exists' : 'is gone';
      return (
        found !== wanted && `The receipt says that ${describe(resource)} ${claim}, but it ${truth}`
      );
    });
  return Promise.all([
    ...each(receipt.deleted, false, 'was deleted'),
    ...each(receipt.kept, true, 'was kept'),
    ...each(receipt.notKept ?? [], false, 'could not be kept'),
  ]);
}

/** From the world to the receipt. */
async function checkPart(part: Part, evidence: Evidence): Promise<Checked> {
  const { scenario, receipt, cluster } = evidence;
  const { label, id, outcome, needs, late, object } = part;
  const there = await part.exists();
  const intact = object ? there && (await cluster.admin.intact(object)) : there;
  if (outcome === 'bystander') return [!intact && `The bystander ${label} was deleted`];

  const isIn = (...lists: Resource[][]) => lists.flat().some((resource) => idOf(resource) === id);
  const completed = receipt.state === 'completed';
  // An object with a finalizer is deleted first, and only then asked about.
  const touched = needs === 'force-finalizer' ? !there : !intact;
  // Kubernetes empties a deleted namespace before the watch adopts it.
  const wentUnseen = scenario.watched && object && !needs;
  return [
    outcome === 'kept' && !intact && `${label} had to stay, and was deleted`,
    needs && touched && !wasApproved(part, evidence) && `${label} went without ${needs}`,
    outcome === 'deleted' && completed && there && `${label} is still there`,
    !there &&
      !wentUnseen &&
      !isIn(receipt.deleted, receipt.leftBehind) &&
      `${label} went, and the receipt omits it`,
    there &&
      (completed || !late) &&
      !isIn(receipt.kept, receipt.leftBehind) &&
      `${label} is left, and the receipt omits it`,
  ];
}
