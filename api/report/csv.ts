import { stringify } from 'csv-stringify/sync';
import { inSeconds, totalOf } from '../../model/report/figures.ts';
import type { CsvTable, Report } from '../../model/report/report.ts';
import { reportOf, subjectIn, timeToGone, type Selection } from '../../model/report/totals.ts';

type Cell = string | number | Date | null | undefined;

const WORDS =
  /jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t(ember)?)?|oct(ober)?|nov(ember)?|dec(ember)?|[ap]m|[aeptz]/gi;

/** Whether a spreadsheet would read it as a number, a date, a time, a boolean or an error. */
function looksLikeAValue(text: string): boolean {
  if (/^(true$|false$|#)/i.test(text)) return true;
  return /\p{Nd}/u.test(text) && !/\p{L}/u.test(text.replace(WORDS, ''));
}

/** The library's `escape_formulas` does the same for text that starts with =, +, - or @. */
function asText(value: string): string {
  const text = value.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]+/gu, ' ').trim();
  return looksLikeAValue(text) ? `'${text}` : text;
}

export function toCsv(rows: Cell[][]): string {
  return stringify(rows, {
    record_delimiter: 'windows',
    escape_formulas: true,
    // Where the separator is a semicolon, one in a cell would otherwise start a new cell.
    quoted_match: /;/,
    cast: { string: asText, date: (date) => date.toISOString().replace('T00:00:00.000Z', '') },
  });
}

export function reportCsv(selection: Selection, table: CsvTable): string {
  return toCsv(table === 'totals' ? totalsRows(reportOf(selection)) : teardownRows(selection));
}

/** One figure to a row, which suits a pivot table. `section` is the figure's field in the JSON. */
function totalsRows(report: Report): Cell[][] {
  const counts = (section: 'teardowns' | 'removed' | 'cleanedUp' | 'approvals') =>
    Object.entries(report[section]).map(([name, n]) => [section, name, 'count', n]);
  const measures = (section: string, name: Cell, figures: Record<string, Cell>) =>
    Object.entries(figures).map(([measure, value]) => [section, name, measure, value]);
  const mentions = (section: 'forcedIn' | 'mayHaveLeakedIn') =>
    report[section].newest.flatMap(({ id, name, details }) =>
      details.map((detail) => [section, name, id, detail]),
    );
  return [
    ['section', 'name', 'measure', 'value'],
    ...measures('period', report.cluster, {
      since: new Date(report.since),
      until: new Date(report.until),
      ...(report.scoped && { scope: 'Only the teardowns that the caller may view' }),
    }),
    ...report.warnings.map((warning) => ['warnings', '', 'text', warning]),
    ...counts('teardowns'),
    ['foundNothing', '', 'count', report.foundNothing],
    ['forced', '', 'count', report.forced],
    ['mayHaveLeaked', '', 'count', report.mayHaveLeaked],
    ...measures('timeToGone', '', report.timeToGone),
    ...measures('waitingForPeople', '', report.waitingForPeople),
    ...counts('approvals'),
    ...counts('removed'),
    ...counts('cleanedUp'),
    ...report.finalizers.flatMap(({ name, controllers, ...figures }) =>
      measures('finalizers', name, { ...figures, controllers: controllers.join(', ') }),
    ),
    ...report.controllers.flatMap(({ name, ...figures }) => measures('controllers', name, figures)),
    ...report.weeks.flatMap(({ start, partial, teardowns, ...figures }) =>
      measures('weeks', new Date(start), { partial: Number(partial), ...teardowns, ...figures }),
    ),
    ...mentions('forcedIn'),
    ...mentions('mayHaveLeakedIn'),
  ];
}

const TEARDOWN_COLUMNS =
  'id name cluster state requestedBy requestedAt endedAt secondsToGone waitingSeconds removed cleanedUp forced mayHaveLeaked leftBehind finalizers warning';

function teardownRows({ summaries, warnings }: Selection): Cell[][] {
  const columns = TEARDOWN_COLUMNS.split(' ');
  const rows = summaries.map((summary) => {
    const { name, cluster, requestedBy } = subjectIn(summary);
    const { id, state, requestedAt, endedAt } = summary;
    const toGone = timeToGone(summary);
    return [
      id,
      name,
      cluster,
      state,
      requestedBy,
      new Date(requestedAt),
      endedAt && new Date(endedAt),
      toGone && inSeconds(toGone),
      inSeconds(summary.waitedMs),
      totalOf(summary.removed),
      totalOf(summary.cleanedUp),
      summary.forced.count,
      summary.leaks.count,
      summary.leftBehind,
      summary.finalizers.map((finalizer) => finalizer.name).join(', '),
      summary.gaps.join(' '),
    ];
  });
  const blanks = columns.slice(1).map(() => '');
  return [columns, ...warnings.map((warning) => [...blanks, warning]), ...rows];
}
