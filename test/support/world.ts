// A control plane and a server for one file of teardown tests, driven as a pipeline would.
import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { UnwindClient } from '../../api/client.ts';
import { startCluster, type ClusterOptions, type LabCluster } from '../../infra/lab/kubernetes.ts';
import { configMap, namespace } from '../../infra/lab/manifests.ts';
import { startOperator, type Operator, type OperatorOptions } from '../../infra/lab/operator.ts';
import { eventually, GaveUp, tool } from '../../infra/lab/process.ts';
import { LAB_TOKENS, startUnwind, type LabServer } from '../../infra/lab/unwind.ts';
import { hasEnded } from '../../model/run-state.ts';

export const DEAD = 'nobody.example.com/cleanup';

/** Each poll is a query to Temporal, and takes processor time from the teardowns. */
const POLL_MS_PER_TEST = 200;

export class World {
  cluster: LabCluster;
  server: LabServer;
  requester: UnwindClient;
  approver: UnwindClient;
  #operators: Operator[] = [];
  #waitingTests = 0;

  /** `settings` goes into the cluster `preview`; `config` may be a function of the control plane. */
  async start({ settings = {}, config = {}, env = {}, cluster = {} as ClusterOptions } = {}) {
    this.cluster ??= await startCluster(cluster);
    const { kubeconfig, context } = this.cluster;
    const more = typeof config === 'function' ? await config(this.cluster) : config;
    const clusters = { preview: { kubeconfig, context, ...settings }, ...more.clusters };
    this.server = await startUnwind({ ...more, clusters }, env);
    this.requester = new UnwindClient({ url: this.server.url, token: LAB_TOKENS.requester });
    this.approver = new UnwindClient({ url: this.server.url, token: LAB_TOKENS.approver });
  }

  async stop() {
    await Promise.all(this.#operators.map((operator) => operator.stop()));
    await this.server?.stop();
    await this.cluster?.stop();
  }

  get admin() {
    return this.cluster.admin;
  }

  /** Makes the namespace, and beside it `<name>2`, which holds a bystander. */
  async environment(name: string, metadata?) {
    const bystanders = [
      namespace(`${name}2`),
      configMap(`${name}2/settings`, { finalizers: [DEAD] }),
    ];
    await this.admin.create(
      namespace(name, metadata),
      configMap(`${name}/settings`),
      ...bystanders,
    );
    for (const each of [name, `${name}2`]) {
      await eventually('the default account', () =>
        this.admin.request('GET', `/api/v1/namespaces/${each}/serviceaccounts/default`),
      );
    }
  }

  async operator(options: OperatorOptions) {
    const operator = await startOperator(this.cluster, options);
    this.#operators.push(operator);
    return operator;
  }

  helm(...args: string[]) {
    const { kubeconfig } = this.cluster;
    const env = { HOME: dirname(kubeconfig), KUBECONFIG: kubeconfig };
    return promisify(execFile)(tool('helm'), args, { env });
  }

  plan(name: string, spec = {}) {
    return this.requester.makePlan({ name, cluster: 'preview', ...spec });
  }

  /** The timeout is far longer than any test, so a test that ends has not sat it out. */
  async begin(name: string, spec = {}) {
    return (
      await this.requester.tearDown({ name, cluster: 'preview', finalizerTimeout: '1h', ...spec })
    ).id;
  }

  /** Waits for a run to satisfy `wanted`, and fails at once if it ends first. */
  async until(id: string, wanted: (run) => unknown) {
    let last;
    this.#waitingTests++;
    try {
      return await eventually(
        'the run',
        async () => {
          last = await this.requester.run(id);
          if (wanted(last)) return last;
          if (hasEnded(last.state)) throw new GaveUp('It ended');
          return sleep(POLL_MS_PER_TEST * (1 + this.#waitingTests), undefined);
        },
        120_000,
      );
    } catch (cause) {
      throw new Error(
        `${id} is ${last?.state}: ${last?.message}\n${last?.approvals.map(({ state, reason }) => `${state}: ${reason}`).join('\n')}`,
        { cause },
      );
    } finally {
      this.#waitingTests--;
    }
  }

  ended(id: string) {
    return this.until(id, ({ state }) => hasEnded(state));
  }

  /** The pending approvals, once nothing else can move. */
  async asked(id: string) {
    const { approvals } = await this.until(id, ({ state }) => state === 'awaiting-approval');
    return approvals.filter(({ state }) => state === 'pending');
  }

  decide(id: string, approval, decision: 'approve' | 'deny' = 'approve') {
    return this.approver.decide(id, approval.id, { decision, reason: 'checked in the lab' });
  }

  /** Runs a teardown that is expected to need nobody. */
  async run(name: string, spec = {}) {
    const id = await this.begin(name, spec);
    return this.until(id, ({ state }) => hasEnded(state) || state === 'awaiting-approval');
  }

  /** Unwind's writes in a namespace, or to it, as `verb resource/name`, without dry runs. */
  writes(name?: string) {
    return this.cluster
      .writesBy('unwind')
      .filter((write) => !name || write.namespace === name || write.name === name)
      .filter(({ dryRun }) => !dryRun)
      .map(({ verb, resource, name: object }) => `${verb} ${resource}/${object}`);
  }

  async expectBystander(name: string) {
    expect(await this.admin.intact(namespace(`${name}2`))).toBe(true);
    const bystander = await this.admin.get(configMap(`${name}2/settings`));
    expect(bystander?.metadata).toMatchObject({ finalizers: [DEAD] });
    expect(bystander?.metadata.deletionTimestamp).toBeUndefined();
  }

  /** It completed, the namespace is gone, and the neighbour stands. */
  async expectGone(run) {
    expectCompleted(run);
    expect(await this.admin.get(namespace(run.name))).toBeUndefined();
    await this.expectBystander(run.name);
  }

  /** It was refused for that reason, and nothing of the environment was written to. */
  async expectRefused(run, reason: RegExp) {
    expect(`${run.state}: ${run.refusals.map((refusal) => refusal.reason).join(' ')}`).toMatch(
      new RegExp(`^refused: .*${reason.source}`),
    );
    expect(this.writes(run.name)).toEqual([]);
    expect(await this.admin.intact(configMap(`${run.name}/settings`))).toBe(true);
  }
}

/** A world that lives for the whole test file. */
export function useWorld(options?: () => object | Promise<object>) {
  const world = new World();
  beforeAll(async () => world.start(await options?.()));
  afterAll(() => world.stop());
  return world;
}

export function expectCompleted({ state, message }) {
  expect(`${state}: ${message}`).toMatch(/^completed/);
}

export const names = (resources) => resources.map(({ kind, name }) => `${kind}/${name}`).sort();
