// Plans the adoption of a cluster's Terminating namespaces, in as few teardowns as can be.
import type { UnwindClient } from '../../api/client.ts';
import { BadInput } from '../../model/errors.ts';
import { check } from '../../model/input/check.ts';
import type { Plan } from '../../model/plan.ts';
import { MAX_ADOPTED, Spec } from '../../model/spec.ts';
import { adoptionSpec } from '../../model/stuck/adoption.ts';
import { bullets, section } from '../draw/parts.ts';
import { drawPlan } from '../draw/plan.ts';
import { EXIT } from '../exit.ts';
import { clusterNameOf } from '../local/cluster-name.ts';
import { announceWait, show } from '../output.ts';
import { onlyCluster, withSession } from '../session.ts';
import type { PlanOptions } from './plan.ts';

export interface Adoption {
  plans: Plan[];
  /** Those that a running teardown covers have its id. The others would be refused. */
  skipped: { name: string; reason: string; teardownId?: string }[];
}

export interface StuckOptions {
  cluster: string;
  finalizerTimeout: string;
}

type Namespace = { name: string; uid: string };

export async function planStuck(name: string | undefined, options: PlanOptions): Promise<void> {
  if (options.output === 'mermaid') throw new BadInput('--stuck: has no mermaid output');
  const asked = await readStuckOptions(name, options);
  await withSession(options, 'plan', async ({ api }) => {
    const adoption = await planAdoption(api, asked).finally(announceWait('Planning…'));
    show(options, adoption, () => drawAdoption(adoption, options.all));
    if (isAllRefused(adoption)) process.exitCode = EXIT.refused;
  });
}

export async function readStuckOptions(
  name: string | undefined,
  { context, cluster, finalizerTimeout }: PlanOptions,
): Promise<StuckOptions> {
  if (name !== undefined) throw new BadInput('--stuck: cannot be combined with a name');
  const label = context === undefined ? (cluster ?? (await onlyCluster())) : clusterNameOf(context);
  const spec = check(Spec, { name: 'stuck', cluster: label, finalizerTimeout });
  return { cluster: label, finalizerTimeout: spec.finalizerTimeout };
}

export async function planAdoption(
  api: Pick<UnwindClient, 'stuck' | 'makePlan'>,
  { cluster, finalizerTimeout }: StuckOptions,
): Promise<Adoption> {
  const adoption: Adoption = { plans: [], skipped: [] };
  const free: Namespace[] = [];
  for (const namespace of (await api.stuck({ cluster })).namespaces) {
    const { name, teardownId, cannotAdopt } = namespace;
    const reason = teardownId ? `The running teardown ${teardownId} covers it.` : cannotAdopt;
    if (reason) adoption.skipped.push({ name, reason, teardownId });
    else free.push(namespace);
  }

  const keepUnlessRefused = (part: Plan) => {
    const [refusal] = part.refusals;
    if (refusal) adoption.skipped.push({ name: part.spec.name, reason: refusal.reason });
    else adoption.plans.push(part);
  };
  const plan = (namespaces: Namespace[]) =>
    api.makePlan(adoptionSpec(cluster, namespaces, finalizerTimeout));
  // A refusal from the cloud names no namespace, so halving finds the one that it is about.
  const divide = async (namespaces: Namespace[]): Promise<Plan[]> => {
    const made = await plan(namespaces);
    if (namespaces.length === 1 || !holdsEverything(made)) return [made];
    const half = Math.ceil(namespaces.length / 2);
    return [
      ...(await divide(namespaces.slice(0, half))),
      ...(await divide(namespaces.slice(half))),
    ];
  };
  for (let start = 0; start < free.length; start += MAX_ADOPTED) {
    const parts = await divide(free.slice(start, start + MAX_ADOPTED));
    const { alone = [], clear = [] } = Object.groupBy(parts, (part) =>
      holdsEverything(part) ? 'alone' : 'clear',
    );
    const names = new Set(clear.flatMap(({ spec }) => spec.namespaces ?? []));
    const joined = clear.length > 1 && (await plan(free.filter(({ name }) => names.has(name))));
    adoption.plans.push(...(joined && !holdsEverything(joined) ? [joined] : clear));
    alone.forEach(keepUnlessRefused);
  }
  return adoption;
}

/** A refusal stops a whole teardown, and so does an open or denied question about others' things. */
function holdsEverything({ refusals, steps }: Plan): boolean {
  return (
    refusals.length > 0 ||
    steps.some(({ action, approvalReason }) => approvalReason && action !== 'run')
  );
}

export function isAllRefused({ plans, skipped }: Adoption): boolean {
  return plans.length === 0 && skipped.length > 0 && !skipped.some(({ teardownId }) => teardownId);
}

export function drawAdoption({ plans, skipped }: Adoption, all?: boolean): string[] {
  if (plans.length + skipped.length === 0) return ['No namespace is Terminating.'];
  const reasons = skipped.map(({ name, reason }) => `${name}: ${reason}`);
  return [
    ...plans.flatMap((plan) => ['', ...drawPlan(plan, all)]),
    ...section('Not adopted', bullets(reasons), ['bold', 'yellow']),
  ].slice(1);
}
