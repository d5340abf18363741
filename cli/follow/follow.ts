import type { Run } from '../../api/client.ts';
import { kindOfId } from '../../model/ids.ts';
import { hasEnded } from '../../model/run-state.ts';
import { refusalSection } from '../draw/parts.ts';
import { drawPlan } from '../draw/plan.ts';
import { drawOutcome } from '../draw/receipt.ts';
import { drawEvent, drawHeadline, drawReportOf, pendingOf } from '../draw/run.ts';
import { exitCodeOfState } from '../exit.ts';
import { narrator, note, paint, printJson, type OutputOptions } from '../output.ts';
import { hasTerminal } from '../prompt.ts';
import type { Session } from '../session-types.ts';
import { Offers } from './offers.ts';
import { Screen } from './screen.ts';
import { updatesOf } from './updates.ts';

export interface FollowOptions extends OutputOptions {
  /** Waits for approvals even with no terminal. */
  wait?: boolean;
  /** Draws the teardown's plan once it has one. */
  showPlan?: boolean;
  /** Follows a hold to its end, and not only until it is in place. */
  pastHeld?: boolean;
}

/** Follows a run until it ends, or waits for a person who is not there. Sets the exit code. */
export async function follow(session: Session, start: Run, options: FollowOptions): Promise<void> {
  const run = await followToOutcome(session, start, options);
  if (session.interrupted.aborted) return;
  if (options.output === 'json') printJson(run);
  process.exitCode = exitCodeOfState(run.state);
}

/** As `follow`, for a command that follows several runs and so sets its own result. */
export async function followToOutcome(
  session: Session,
  start: Run,
  options: FollowOptions,
): Promise<Run> {
  const run = await watch(session, start, options);
  if (!session.interrupted.aborted) narrator(options)(['', ...(await conclusion(session, run))]);
  return run;
}

async function watch(session: Session, start: Run, options: FollowOptions): Promise<Run> {
  const { api, interrupted } = session;
  const screen = new Screen(options.output === 'json' ? process.stderr : process.stdout);
  const offers = new Offers(session, screen);
  const leave = () => {
    screen.close();
    void offers.close();
    note(['', whatNext(session, start)]);
  };
  interrupted.addEventListener('abort', leave);

  const waitsForApproval = options.wait ?? hasTerminal();
  const warn = (message: string) => screen.write([paint('yellow', message)]);
  let planIsDue = options.showPlan;
  let run = start;
  screen.update(run);
  try {
    for await (const update of updatesOf(api, start.id, warn)) {
      ({ run } = update);
      screen.update(run);
      for (const event of update.events) {
        // The approval's block and the closing headline tell the state better.
        if (event.type !== 'state') screen.write(drawEvent(event, run.requestedAt));
        if (!planIsDue || event.type !== 'plan') continue;
        const plan = await api.plan(run.id).catch(() => undefined);
        if (plan?.refusals.length === 0 && !(plan.notFound && plan.steps.length === 0))
          screen.write(['', ...drawPlan(plan), '']);
        planIsDue = !plan;
      }
      offers.update(run);
      const asking = run.state === 'awaiting-approval' && pendingOf(run).length > 0;
      if ((asking && !waitsForApproval) || (run.state === 'held' && !options.pastHeld)) break;
    }
    return run;
  } finally {
    interrupted.removeEventListener('abort', leave);
    await offers.close();
    screen.close();
  }
}

async function conclusion(session: Session, run: Run): Promise<string[]> {
  if (!hasEnded(run.state)) return [...drawHeadline(run), whatNext(session, run)];
  const isTeardown = kindOfId(run.id) === 'teardown';
  const receipt = isTeardown ? await session.api.receipt(run.id).catch(() => undefined) : undefined;
  const refused = run.state === 'refused';
  const command = paint('dim', `The full receipt: unwind receipt ${run.id}${session.flags}`);
  return [
    ...drawHeadline(run, receipt?.notFound),
    ...(refused && receipt?.notFound ? [] : refusalSection(run.refusals)),
    ...drawReportOf(run),
    ...(receipt && !refused ? [...drawOutcome(receipt), '', command] : []),
  ];
}

function whatNext({ isHost, flags }: Session, { id, state }: Run): string {
  if (state === 'held') return paint('dim', `To end it early: unwind release ${id}`);
  const next = isHost()
    ? 'Paused. Run the same command again to resume.'
    : `It goes on without this command. To follow it: unwind status ${id} --wait${flags}`;
  return paint('dim', next);
}
