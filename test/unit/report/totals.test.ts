import * as fc from 'fast-check';
import { toCsv } from '../../../api/report/csv.ts';
import { DAY_MS } from '../../../model/period.ts';
import { sum, totalOf } from '../../../model/report/figures.ts';
import { NO_WORK, summaryOf } from '../../../model/report/summary.ts';
import { reportOf } from '../../../model/report/totals.ts';
import { timeWaited } from '../../../model/report/waiting.ts';

const START = Date.parse('2026-11-01T00:00:00Z');
const period = { since: START, until: START + 30 * DAY_MS };
const at = (ms) => new Date(START + ms).toISOString();

function teardown({ from = 0, seconds = 10, deleted = 1, ...more } = {}) {
  return summaryOf({
    id: 'td-1',
    requestedAt: at(from),
    endedAt: at(from + seconds * 1000),
    state: 'completed',
    work: { ...NO_WORK, deleted: Array.from({ length: deleted }, () => ({ kind: 'Pod' })) },
    approvals: [],
    events: [],
    waitedUntil: START + from + seconds * 1000,
    gaps: [],
    ...more,
  });
}
const report = (summaries) =>
  reportOf({ period, scoped: false, summaries, kept: new Set(), warnings: [] });

const asking = (finalizer, target = {}, more = {}) => ({
  id: 'a1',
  kind: 'force-finalizer',
  state: 'pending',
  askedAt: at(0),
  targets: [{ uid: 'u1', finalizer, ...target }],
  ...more,
});

test('time to gone leaves out teardowns that found nothing, or did not complete', () => {
  const { timeToGone, foundNothing } = report([
    ...[10, 20, 30, 100].map((seconds) => teardown({ seconds })),
    teardown({ seconds: 1, deleted: 0 }),
    teardown({ seconds: 900, state: 'incomplete' }),
  ]);
  expect(timeToGone).toMatchObject({ teardowns: 4, medianSeconds: 25, longestSeconds: 100 });
  expect(foundNothing).toBe(1);
});

test('finalizers are ranked by teardowns, without one that was only expected to stick', () => {
  const { finalizers } = report([
    teardown({ seconds: 900, approvals: [asking('a/slow')] }),
    teardown({ approvals: [asking('b/often')] }),
    teardown({ approvals: [asking('b/often', {}, { state: 'denied', decidedAt: at(4000) })] }),
    teardown({ approvals: [asking('c/expected', { waiting: true })] }),
  ]);
  expect(finalizers).toMatchObject([
    { name: 'b/often', teardowns: 2, forced: 0, waitingSeconds: 14 },
    { name: 'a/slow', teardowns: 1, waitingSeconds: 900 },
  ]);
});

test('an approval that became void stops counting then', () => {
  const events = [{ type: 'approval', at: at(3000), message: 'Approval a1 is void: fixed.' }];
  const approvals = [asking('a/b', {}, { state: 'void' })];
  expect(teardown({ approvals, events }).waitedMs).toBe(3000);
});

test('the time waited is the time for which anything was pending', async () => {
  const wait = fc.record({ from: fc.nat(40), to: fc.nat(40) });
  await fc.assert(
    fc.property(fc.array(wait), (waits) => {
      const moments = Array.from({ length: 40 }, (_, ms) => ms);
      const pending = moments.filter((ms) => waits.some(({ from, to }) => from <= ms && ms < to));
      expect(timeWaited(waits)).toBe(pending.length);
    }),
    { seed: 15 },
  );
});

test('the weeks start on Mondays, and add up to the totals', async () => {
  const one = fc.record({ from: fc.nat(30 * DAY_MS - 1), deleted: fc.nat(5) });
  await fc.assert(
    fc.property(fc.array(one), (all) => {
      const { weeks, removed } = report(all.map(teardown));
      expect(weeks.map(({ start, partial }) => `${start.slice(5)}${partial ? '*' : ''}`)).toEqual([
        '10-26*',
        '11-02',
        '11-09',
        '11-16',
        '11-23',
        '11-30*',
      ]);
      expect(sum(weeks.map((week) => week.removed))).toBe(totalOf(removed));
      expect(sum(weeks.map((week) => totalOf(week.teardowns)))).toBe(all.length);
    }),
    { seed: 15 },
  );
});

test.each([
  ['=HYPERLINK(A1)', "'=HYPERLINK(A1)"],
  [' \t@SUM(A1)', "'@SUM(A1)"],
  ['1e5', "'1e5"],
  ['mar-1', "'mar-1"],
  ['true', "'true"],
  ['x;=1', '"x;=1"'],
  ['x\n=1', 'x =1'],
  ['pr-123', 'pr-123'],
  [12, '12'],
])('the cell %j is written as %s', (cell, written) => {
  expect(toCsv([[cell]])).toBe(`${written}\r\n`);
});
