// One generated environment: how it is built, how a person treats it, and what must be true afterwards.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { UnwindClient } from '../../api/client.ts';
import { Problem } from '../../api/problem.ts';
import { isPassing } from '../../api/transport.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { LabSite } from '../lab/aws/index.ts';
import type { Manifest } from '../lab/kube-admin.ts';
import type { LabCluster } from '../lab/kubernetes.ts';
import {
  configMap,
  deployment,
  ingress,
  namespace,
  secret,
  type CustomKind,
} from '../lab/manifests.ts';
import { eventually, GaveUp } from '../lab/process.ts';
import type { Random } from './random.ts';

export const SERVED = 'chaos.example.com/cleanup';
export const ABANDONED = 'gone.example.com/cleanup';
const ALB = 'ingress.k8s.aws/resources';
const PATIENCE_MS = 10 * 60_000;

export interface Lab {
  cluster: LabCluster;
  site: LabSite;
  widget: CustomKind;
  requester: UnwindClient;
  approver: UnwindClient;
}

export type Scenario = Awaited<ReturnType<typeof build>>;

/** The neighbour's name begins with the environment's, and it holds the same things. */
export async function build(
  name: string,
  random: Random,
  { cluster: { admin }, site, widget }: Lab,
) {
  const [widgets, abandoned] = [random.below(4), random.below(3)];
  const [exposed, retains] = [random.chance(0.3), random.chance(0.15)];
  const fill = async (home: string) => {
    const cloud = exposed ? await site.ingress(home, 'web') : undefined;
    const many = (n: number, make: (path: string) => Manifest) =>
      Array.from({ length: n }, (_, i) => make(`${home}/item-${i}`));
    const manifests = [
      namespace(home),
      secret(`${home}/login`),
      deployment(`${home}/web`),
      ...many(widgets, (path) => widget(path, { metadata: { finalizers: [SERVED] } })),
      ...many(abandoned, (path) => configMap(path, { finalizers: [ABANDONED] })),
      ...(cloud ? [ingress(`${home}/web`, cloud.hosts[0] ?? '', { finalizers: [ALB] })] : []),
      ...(retains ? [configMap(`${home}/retained`, { labels: { 'unwind/retain': 'true' } })] : []),
    ];
    const objects = [];
    for (const manifest of manifests) objects.push(await admin.create(manifest));
    return { objects, cloud };
  };
  const reaction = random.pick([
    'approve',
    'approve',
    'approve',
    'approve',
    'deny',
    'cancel',
  ] as const);
  return { name, reaction, retains, ours: await fill(name), theirs: await fill(`${name}2`) };
}

const needsForce = ({ metadata }: Manifest) =>
  metadata.finalizers?.some((each) => each === ABANDONED || each === ALB);

/** Tries until there is an answer, as a pipeline would. So a lost reply means a repeated request. */
function insist<T>(what: string, call: () => Promise<T>): Promise<T> {
  const attempt = () =>
    call().then(
      (value) => ({ value }),
      (error: unknown) => {
        if (error instanceof Problem && !isPassing(error) && error.status < 500)
          throw new GaveUp(`${what}: ${error.message}`);
        return sleep(500, undefined);
      },
    );
  return eventually(what, attempt, PATIENCE_MS).then(({ value }) => value);
}

/** Requests the teardown, and answers it. Returns the decisions that the API accepted. */
export async function play(
  { name, reaction, ours }: Scenario,
  { requester, approver, cluster }: Lab,
) {
  const { id } = await insist('the request', () =>
    requester.tearDown({ name, cluster: 'preview', finalizerTimeout: '1h' }),
  );
  const decided = new Set<string>();
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const run = await insist('the status', () => requester.run(id));
    if (hasEnded(run.state)) return { id, decided };
    assert(Date.now() < deadline, `It hangs: ${run.message}`);
    for (const approval of run.approvals.filter(({ state }) => state === 'pending')) {
      assert(!decided.has(approval.id), 'A decision was lost');
      for (const object of ours.objects.filter(({ metadata }) =>
        approval.targets.some(({ uid }) => uid === metadata.uid),
      )) {
        const now = await insist('a target', () => cluster.admin.get(object));
        assert.deepEqual(
          now?.metadata.finalizers,
          object.metadata.finalizers,
          'It was forced before the decision',
        );
      }
      const accepted = await insist<unknown>('the decision', () =>
        (reaction === 'cancel'
          ? requester.cancel(id)
          : approver.decide(id, approval.id, { decision: reaction, reason: 'chaos' })
        ).catch((error: unknown) =>
          error instanceof Problem && error.status === 409
            ? undefined
            : Promise.reject(error as Error),
        ),
      );
      if (accepted && reaction !== 'cancel') decided.add(approval.id);
    }
    await sleep(1000);
  }
}

/** Checks against the cluster, its audit log and the cloud themselves. Returns how it ended. */
export async function check(
  scenario: Scenario,
  { id, decided }: Awaited<ReturnType<typeof play>>,
  lab: Lab,
): Promise<string> {
  const { name, reaction, retains, ours, theirs } = scenario;
  const { admin } = lab.cluster;
  const writes = lab.cluster.writesBy('unwind');
  const receipt = await lab.requester.receipt(id);

  assert.deepEqual(
    writes.filter((write) => write.namespace === `${name}2` || write.name === `${name}2`),
    [],
    'A bystander was written to',
  );
  for (const object of theirs.objects) assert(await admin.intact(object), 'A bystander is gone');
  assert.deepEqual(
    await theirs.cloud?.existing(),
    theirs.cloud?.all,
    "A bystander's cloud resource is gone",
  );

  const stuck = ours.objects.filter(needsForce);
  const expected =
    stuck.length === 0 || reaction === 'approve'
      ? 'completed'
      : reaction === 'deny'
        ? 'incomplete'
        : 'cancelled';
  assert.equal(receipt.state, expected, `It ended as ${receipt.state}: ${receipt.message}`);
  const recorded = receipt.approvals
    .filter(({ decidedBy }) => decidedBy)
    .map((approval) => approval.id);
  assert.deepEqual(new Set(recorded), decided, 'The receipt has other decisions than were made');

  const forced = reaction === 'approve' ? stuck : [];
  const patched = writes
    .filter((write) => write.namespace === name && write.verb === 'patch' && write.code === 200)
    .map((write) => write.name);
  assert.equal(new Set(patched).size, patched.length, 'An approval was applied twice');
  assert(
    patched.every((each) => forced.some(({ metadata }) => metadata.name === each)),
    'Something was forced without approval',
  );
  assert.deepEqual(
    new Set(receipt.forced.map(({ uid }) => uid)),
    new Set(forced.map(({ metadata }) => metadata.uid)),
    'The receipt is wrong about what was forced',
  );

  for (const object of ours.objects) {
    const there = (await admin.get(object)) !== undefined;
    const listed = (resources: { uid: string }[]) =>
      resources.some(({ uid }) => uid === object.metadata.uid);
    const what = `${object.kind} ${object.metadata.name}`;
    const stays = retains && (object.kind === 'Namespace' || object.metadata.name === 'retained');
    assert(
      there
        ? listed([...receipt.kept, ...receipt.leftBehind]) && !listed(receipt.deleted)
        : listed([...receipt.deleted, ...receipt.leftBehind]),
      `The receipt is wrong about ${what}`,
    );
    if (stays || receipt.state === 'completed')
      assert.equal(there, stays, `${what} is ${there ? 'still there' : 'gone'}`);
    if (needsForce(object) && reaction !== 'approve')
      assert(there, `${what} went without approval`);
  }
  if (receipt.state === 'completed')
    assert.deepEqual((await ours.cloud?.existing()) ?? [], [], 'The cloud is not clean');
  return receipt.state;
}
