import { BadInput, Refused } from '../../model/errors.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { Teardown } from '../../model/run.ts';
import { clusterLabel, joins, type Spec } from '../../model/spec.ts';
import { drawPlan } from '../draw/plan.ts';
import { titleOf } from '../draw/run.ts';
import { EXIT } from '../exit.ts';
import { follow } from '../follow/follow.ts';
import { announceWait, narrator, note, printJson, show } from '../output.ts';
import { confirm, requireTerminal } from '../prompt.ts';
import type { Session } from '../session-types.ts';
import { onlyCluster, withSession } from '../session.ts';
import { readSpec } from '../spec.ts';
import type { PlanOptions } from './plan.ts';

export type DownOptions = PlanOptions & { yes?: boolean; wait?: boolean };

export async function down(name: string | undefined, options: DownOptions): Promise<void> {
  if (options.wait === false && options.context !== undefined) {
    throw new BadInput('--no-wait: with --context, a teardown runs only while the command does');
  }
  if (options.stuck) return (await import('./down-stuck.ts')).downStuck(name, options);
  const asked = await readSpec(name, options, onlyCluster);
  await withSession(options, 'work', async (session) => {
    const running = await alreadyRunning(session, asked);
    const spec = running || options.yes ? asked : await review(session, asked, options);
    if (!spec || session.interrupted.aborted) return;

    const teardown = running ?? (await session.api.tearDown(spec));
    const heading = `${titleOf(teardown)} ${running ? 'is already running.' : 'has started.'}`;
    if (teardown.spec.terminating && !spec.terminating) {
      note([
        'An adoption is finishing this namespace, and leaves what the environment has outside it.',
        'To remove that too, run this command again afterwards.',
      ]);
    }
    if (options.wait === false) return show(options, teardown, () => [heading]);
    narrator(options)([heading]);
    await follow(session, teardown, { ...options, showPlan: !running && options.yes });
  });
}

async function alreadyRunning(session: Session, spec: Spec): Promise<Teardown | undefined> {
  const latest = await session.api.latestTeardown(clusterLabel(spec.cluster), spec.name);
  if (!latest || hasEnded(latest.state)) return undefined;
  // The first run of this command added the id of the plan that it showed.
  if (joins({ ...spec, planId: spec.planId ?? latest.spec.planId }, latest.spec)) return latest;
  throw new Refused(
    `The teardown ${latest.id} of ${spec.name} is running with a different spec.\n` +
      `Follow it with \`unwind status ${latest.id} --wait${session.flags}\`, or cancel it.`,
  );
}

/** The spec, tied to the plan that the user agreed to; undefined if there is no such plan. */
async function review(
  { api, interrupted }: Session,
  spec: Spec,
  options: DownOptions,
): Promise<Spec | undefined> {
  requireTerminal();
  const planning = spec.planId ? api.plan(spec.planId) : api.makePlan(spec);
  const plan = await planning.finally(announceWait('Planning…'));
  // On the terminal that asks, wherever stdout goes.
  note([...drawPlan(plan, options.all), '']);
  const refused = plan.refusals.length > 0;
  const question = `Tear down ${spec.name} on ${clusterLabel(spec.cluster)}?`;
  if (!refused && (await confirm(question, interrupted))) {
    note(['']);
    return { ...spec, planId: plan.id };
  }
  note(['Nothing was deleted.']);
  if (options.output === 'json') printJson(plan);
  if (!interrupted.aborted) process.exitCode = refused ? EXIT.refused : EXIT.failed;
  return undefined;
}
