import type { Run } from '../../api/client.ts';
import { formatDuration } from '../../model/duration.ts';
import { kindOfId } from '../../model/ids.ts';
import type { NotFound } from '../../model/plan.ts';
import type { PhaseProgress, RunEvent } from '../../model/run.ts';
import { clean, paint, type Style } from '../output.ts';
import { describeDecision, drawApproval } from './approval.ts';
import {
  bullets,
  drawSuggestions,
  indent,
  paintState,
  prose,
  refusalSection,
  section,
  table,
} from './parts.ts';
import { drawRestoreReport } from './receipt.ts';

const BAR_WIDTH = 16;

export function pendingOf({ approvals }: Run) {
  return approvals.filter(({ state }) => state === 'pending');
}

/** `Teardown td-… of pr-1 on preview`. */
export function titleOf({ id, name, cluster }: Run): string {
  const kind = (kindOfId(id) ?? 'run').replace(/^./, (first) => first.toUpperCase());
  return paint('bold', `${kind} ${id} of ${name} on ${cluster}`);
}

export function drawHeadline(run: Run, notFound?: NotFound): string[] {
  const took = run.endedAt && formatDuration(Date.parse(run.endedAt) - Date.parse(run.requestedAt));
  return [
    `${titleOf(run)}: ${paintState(run.state, notFound)}${took ? paint('dim', ` after ${took}`) : ''}`,
    ...prose(run.message),
    ...drawSuggestions(notFound),
    ...(run.damaged ?? [])
      .filter((damage) => !run.message.includes(damage))
      .flatMap((damage) => prose(damage, 'red')),
  ];
}

export function drawRun(run: Run, flags: string): string[] {
  const settled = run.approvals.filter(({ state }) => state !== 'pending');
  return [
    ...drawHeadline(run),
    paint('dim', `Requested by ${run.requestedBy} at ${run.requestedAt}`),
    ...(run.temporalUrl && !flags ? [paint('dim', `In Temporal: ${run.temporalUrl}`)] : []),
    ...section('Progress', drawProgress(run.progress)),
    ...section('Approvals', bullets(settled.map(describeDecision))),
    ...pendingOf(run).flatMap((approval) => drawApproval(run.id, approval, flags)),
    ...refusalSection(run.refusals),
    ...drawReportOf(run),
  ];
}

export function drawReportOf(run: Run): string[] {
  return 'report' in run && run.report ? drawRestoreReport(run.report) : [];
}

export function drawProgress(progress: PhaseProgress[]): string[] {
  return table(
    progress.map(({ title, done, total }) => {
      const finished = done >= total;
      const filled = finished ? BAR_WIDTH : Math.floor((BAR_WIDTH * done) / total);
      const bar = paint(finished ? 'green' : 'cyan', '━'.repeat(filled));
      return [bar + paint('dim', '─'.repeat(BAR_WIDTH - filled)), `${done}/${total}`, clean(title)];
    }),
  );
}

const EVENT_STYLES: Partial<Record<RunEvent['type'], Style>> = {
  approval: 'yellow',
  problem: 'red',
};

/** An event, with the time since the run was requested. */
export function drawEvent({ at, type, message }: RunEvent, requestedAt: string): string[] {
  const elapsed = formatDuration(Date.parse(at) - Date.parse(requestedAt)).padStart(6);
  const [first, ...rest] = prose(message, EVENT_STYLES[type], 9);
  return [`${paint('dim', elapsed)}  ${first}`, ...indent(rest, 8)];
}

export function drawRuns(runs: Run[], now = Date.now()): string[] {
  const heading = ['ID', 'NAME', 'CLUSTER', 'STATE', 'BY', 'AGE'].map((text) => paint('dim', text));
  const rows = runs.map(({ id, name, cluster, state, requestedBy, requestedAt, damaged }) => [
    ...[id, name, cluster].map(clean),
    paintState(state) + (damaged ? paint('red', ' (damaged)') : ''),
    clean(requestedBy),
    formatDuration(now - Date.parse(requestedAt)),
  ]);
  return table([heading, ...rows]);
}
