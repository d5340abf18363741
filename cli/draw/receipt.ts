import type { HookResult, Receipt, RestoreReport } from '../../model/receipt.ts';
import type { Named } from '../../model/resource.ts';
import { clean, paint } from '../output.ts';
import { describeDecision } from './approval.ts';
import { describe, describeHookResult } from '../../model/describe.ts';
import {
  bullets,
  byKind,
  drawSuggestions,
  firstFew,
  indent,
  paintState,
  prose,
  refusalSection,
  section,
  tally,
  withReasons,
} from './parts.ts';

function listed<T extends Named>(items: T[], detail: (item: T) => string, most?: number) {
  const draw = (item: T) => [`${clean(describe(item))}  ${paint('dim', detail(item))}`.trimEnd()];
  return firstFew(items, (item) => item, draw, most);
}

export function drawReceipt(receipt: Receipt, all = false): string[] {
  const { id, name, cluster, state, message, deleted, cancelledBy } = receipt;
  const most = all ? Infinity : undefined;
  const by = (item: Receipt['deleted'][number]) => (item.by === 'unwind' ? '' : 'by a controller');
  return [
    `${paint('bold', `Receipt for ${name} on ${cluster.name}`)} (${clean(id)}): ${paintState(state, receipt.notFound)}`,
    ...prose(message),
    ...drawSuggestions(receipt.notFound),
    paint('dim', `Requested by ${receipt.requestedBy} at ${receipt.requestedAt}`),
    ...(cancelledBy ? [paint('dim', `Cancelled by ${cancelledBy}`)] : []),
    paint('dim', `Ended at ${receipt.endedAt}`),
    ...section(`Deleted (${deleted.length})`, listed(deleted, by, most)),
    ...section('Approvals', bullets(receipt.approvals.map(describeDecision))),
    ...drawExceptions(receipt, most),
    ...refusalSection(receipt.refusals),
  ];
}

/** The short form, for the end of `unwind down`. */
export function drawOutcome(receipt: Receipt): string[] {
  const { deleted } = receipt;
  const kinds = deleted.length > 0 ? prose(byKind(tally(deleted), 12)) : [];
  return [...section(`Deleted (${deleted.length})`, kinds), ...drawExceptions(receipt)];
}

function drawHook(hook: HookResult): string[] {
  const why = hook.message ? prose(hook.message, undefined, 8) : [];
  const output = hook.output?.split('\n').map((line) => paint('dim', clean(line))) ?? [];
  return [
    `${clean(describe(hook))}  ${paint('dim', describeHookResult(hook))}`,
    ...indent([...why, ...output]),
  ];
}

function drawExceptions(receipt: Receipt, most?: number): string[] {
  const forcing = ({ finalizer, approvedBy }: Receipt['forced'][number]) =>
    `${finalizer ? `finalizer ${finalizer}, ` : ''}approved by ${approvedBy}`;
  return [
    ...section('Hooks', (receipt.hooks ?? []).flatMap(drawHook)),
    ...section('Forced', listed(receipt.forced, forcing, most)),
    ...section(
      'Changed',
      listed(receipt.changed, ({ change }) => change, most),
    ),
    ...section(
      'Tagged for the environment, and now gone',
      withReasons(receipt.taggedGone ?? [], most),
    ),
    ...section('Kept', withReasons(receipt.kept, most)),
    ...section('Not kept', withReasons(receipt.notKept ?? [], most), ['bold', 'red']),
    ...section('Left behind', withReasons(receipt.leftBehind, most), ['bold', 'red']),
    ...section('May have leaked', bullets(receipt.leaks), ['bold', 'yellow']),
    ...section('Not checked', bullets(receipt.notChecked), ['bold', 'yellow']),
  ];
}

export function drawRestoreReport(report: RestoreReport): string[] {
  const { restored, skipped, failed, cannotRestore } = report;
  return [
    ...section(
      `Restored (${restored.length})`,
      listed(restored, () => ''),
    ),
    ...section('Skipped', withReasons(skipped)),
    ...section('Failed', withReasons(failed), ['bold', 'red']),
    ...section('Cannot be restored', withReasons(cannotRestore), ['bold', 'yellow']),
    ...section('Warnings', bullets(report.warnings ?? []), ['bold', 'yellow']),
  ];
}
