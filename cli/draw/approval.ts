import type { PendingApprovals } from '../../api/schemas.ts';
import { choicesOf } from '../../model/approval-choices.ts';
import type { Approval, ApprovalTarget, Diagnosis } from '../../model/approval.ts';
import type { Cause } from '../../model/explanation.ts';
import { count } from '../../model/text.ts';
import { clean, paint } from '../output.ts';
import { describe, describeDenial } from '../../model/describe.ts';
import { bullet, firstFew, indent, prose, shellWord } from './parts.ts';

const MOST_TARGETS = 25;
const LABEL_WIDTH = 12;

/** Everything that a person needs in order to decide, and the commands that do it. */
export function drawApproval(runId: string, approval: Approval, flags: string): string[] {
  const { id, kind, targets, deniedBefore } = approval;
  const choices = choicesOf(approval);
  const command = (verb: string) =>
    `unwind ${verb} ${shellWord(runId)} ${shellWord(id)}${flags} --reason "..."`;
  return [
    '',
    paint(['bold', 'yellow'], `Approval needed: ${kind} (${count(targets.length, 'target')})`),
    ...drawFacts(approval),
    ...field('Earlier', deniedBefore ? wrapped(describeDenial(deniedBefore)) : []),
    ...field('Approving', wrapped(choices.approve)),
    ...field('Denying', wrapped(choices.deny)),
    ...field('By hand', wrapped(choices.byHand)),
    ...field('To approve', [paint('cyan', command('approve'))]),
    ...field('To deny', [paint('cyan', command('deny'))]),
  ];
}

/** The same facts, where nobody is being asked. */
export function drawCause(cause: Cause): string[] {
  const finalizer = cause.diagnosis && cause.targets[0]?.finalizer;
  const title = finalizer ? `Held by ${finalizer}` : 'In the way';
  return ['', paint(['bold', 'yellow'], title), ...drawFacts(cause)];
}

export function drawFacts({ reason, targets, diagnosis, leaks }: Omit<Cause, 'kind'>): string[] {
  return [
    ...field(
      'Targets',
      firstFew(
        targets,
        (target) => target,
        (target) => drawTarget(target, reason),
        MOST_TARGETS,
      ),
    ),
    ...field('Reason', reason.split('\n').flatMap(wrapped)),
    ...field('Diagnosis', diagnosis ? drawDiagnosis(diagnosis, reason) : []),
    ...field('Leaks', leaks.length > 0 ? leaks.flatMap(item) : ['none']),
  ];
}

export const wrapped = (text: string) => prose(text, undefined, LABEL_WIDTH + 4);
const item = (text: string) => bullet(text, LABEL_WIDTH + 6);

export function field(name: string, [first, ...rest]: string[]): string[] {
  if (first === undefined) return [];
  return indent([paint('dim', name.padEnd(LABEL_WIDTH)) + first, ...indent(rest, LABEL_WIDTH)]);
}

function drawTarget(target: ApprovalTarget, reason: string): string[] {
  const { finalizer, change, lastError, paused, waiting } = target;
  const details = [
    change && !reason.includes(change) && change,
    paused && !reason.includes(paused) && paused,
    waiting && 'Not stuck yet: forced only if it sticks in its turn.',
    lastError && `Last error: "${lastError}"`,
  ];
  return [
    paint('bold', describe(target)) + (finalizer ? clean(`  finalizer ${finalizer}`) : ''),
    ...indent(details.flatMap((text) => (text ? wrapped(text) : []))),
  ];
}

function drawDiagnosis(diagnosis: Diagnosis, reason: string): string[] {
  const { controller, status, summary, evidence, lastError } = diagnosis;
  return [
    clean(`Controller: ${controller}${status === controller ? '' : ` (${status})`}`),
    ...(reason.includes(summary) ? [] : wrapped(summary)),
    ...evidence.flatMap(item),
    ...(lastError ? wrapped(`Last error: "${lastError}"`) : []),
  ];
}

/** One line for an approval that is no longer pending. */
export function describeDecision(approval: Approval): string {
  const { id, kind, state, decidedBy, decidedAt, decisionReason, voidReason } = approval;
  const how = decidedBy && state !== 'void' ? ` by ${decidedBy} at ${decidedAt}` : '';
  const why = voidReason ?? decisionReason;
  return `${kind} ${id}: ${state}${how}${why ? ` (${why})` : ''}`;
}

export function drawInbox({ items, unanswered }: PendingApprovals, flags: string): string[] {
  const lines = items.flatMap((approval) => {
    const { teardownId, name, cluster, requestedBy } = approval;
    const heading = `${name} on ${cluster} (${teardownId}), requested by ${requestedBy}`;
    return ['', paint('bold', heading), ...drawApproval(teardownId, approval, flags).slice(1)];
  });
  if (unanswered.length > 0) {
    const runs = count(unanswered.length, 'waiting run');
    lines.push('', paint('yellow', `No worker answered for ${runs}, so more may be waiting.`));
  }
  return lines.length > 0 ? lines.slice(1) : ['Nothing is waiting for approval.'];
}
