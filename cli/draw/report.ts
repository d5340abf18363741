import {
  describePeriod,
  formatCount,
  formatSeconds,
  headlines,
  totalOf,
} from '../../model/report/figures.ts';
import type { Mentions, Ranked, Report } from '../../model/report/report.ts';
import { clean, paint } from '../output.ts';
import { bullets, indent, section, table } from './parts.ts';

const MOST_ITEMS = 10;

export function drawReport(report: Report, all = false): string[] {
  const most = all ? Infinity : MOST_ITEMS;
  const where = report.cluster === undefined ? '' : ` on ${report.cluster}`;
  const opening = [
    paint('bold', `Teardowns${where} from ${describePeriod(report)}`),
    ...(report.scoped ? [paint('dim', 'Only the teardowns that you may view are counted.')] : []),
    ...section('These figures may be too low', bullets(report.warnings), ['bold', 'yellow']),
    '',
  ];
  if (totalOf(report.teardowns) === 0) return [...opening, 'No teardown was requested.'];
  const figures = headlines(report).map(({ title, value, note }) => [
    title,
    paint('bold', value),
    note,
  ]);
  const finalizers = report.finalizers.map((one) => [
    ...rankedRow(one),
    one.controllers.join(', ') || 'unknown',
  ]);
  return [
    ...opening,
    ...table(figures),
    ...section('By week', weeks(report)),
    ...section('Removed', byKind(report.removed, most)),
    ...section("Cleaned up in a controller's place", byKind(report.cleanedUp, most)),
    ...section(
      'Finalizers that held up most teardowns',
      listed(['FINALIZER', ...RANKED, 'CONTROLLER'], finalizers, most),
    ),
    ...section(
      'Controllers that held up most teardowns',
      listed(['CONTROLLER', ...RANKED], report.controllers.map(rankedRow), most),
    ),
    ...section('Forced', mentions(report.forcedIn, most)),
    ...section('May have leaked', mentions(report.mayHaveLeakedIn, most)),
  ];
}

const RANKED = ['TEARDOWNS', 'OBJECTS', 'FORCED', 'WAITING'];

function rankedRow({ name, teardowns, objects, forced, waitingSeconds }: Ranked): string[] {
  return [name, ...[teardowns, objects, forced].map(formatCount), formatSeconds(waitingSeconds)];
}

function listed(headings: string[], rows: string[][], most = Infinity): string[] {
  if (rows.length === 0) return [];
  const shown = rows.slice(0, most).map((row) => row.map(clean));
  const rest = rows.length - shown.length;
  return [
    ...table([headings.map((heading) => paint('dim', heading)), ...shown]),
    ...(rest > 0 ? [paint('dim', `… and ${rest} more; --all lists them`)] : []),
  ];
}

function byKind(counts: Record<string, number>, most: number): string[] {
  const rows = Object.entries(counts).map(([kind, n]) => [kind, formatCount(n)]);
  return listed(['KIND', 'COUNT'], rows, most);
}

function weeks(report: Report): string[] {
  const rows = report.weeks.map(({ start, partial, teardowns, ...week }) => [
    partial ? `${start} (part)` : start,
    ...[totalOf(teardowns), teardowns.completed ?? 0].map(formatCount),
    ...[week.removed, week.cleanedUp, week.forced].map(formatCount),
    formatSeconds(week.waitingSeconds),
  ]);
  const headings = ['TEARDOWNS', 'COMPLETED', 'REMOVED', 'CLEANED UP', 'FORCED', 'WAITING'];
  return listed(['WEEK OF', ...headings], rows);
}

function mentions({ teardowns, newest }: Mentions, most: number): string[] {
  const shown = newest.slice(0, most);
  const lines = shown.flatMap(({ id, name, cluster, requestedAt, count, details }) => {
    const more = count > details.length ? [`${count - details.length} more`] : [];
    return [
      `${clean(`${name} on ${cluster}`)}  ${paint('dim', `${requestedAt.slice(0, 10)}  ${id}`)}`,
      ...indent(bullets([...details, ...more])),
    ];
  });
  const rest = teardowns - shown.length;
  const hint = `… and ${rest} earlier; -o csv --table teardowns lists every teardown`;
  return rest > 0 ? [...lines, paint('dim', hint)] : lines;
}
