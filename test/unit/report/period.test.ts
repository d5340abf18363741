import { isWithin, periodOf, TimeOrAge } from '../../../model/period.ts';

const NOW = Date.parse('2026-12-15T10:00:00Z');
const bounds = (query) => Object.values(periodOf(query, NOW)).map((ms) => new Date(ms).toJSON());

test.each([
  [{ since: '7d' }, '2026-12-08T10:00:00.000Z', '2026-12-15T10:00:00.001Z'],
  [
    { since: '2026-11-01', until: '2026-11-30' },
    '2026-11-01T00:00:00.000Z',
    '2026-12-01T00:00:00.000Z',
  ],
  [
    { since: '2026-12-01T09:00:00+02:00', until: '1d' },
    '2026-12-01T07:00:00.000Z',
    '2026-12-14T10:00:00.000Z',
  ],
  [
    { since: '2026-12-15', until: '2027-01-01' },
    '2026-12-15T00:00:00.000Z',
    '2026-12-15T10:00:00.001Z',
  ],
])('%j is from %s to just before %s', (query, since, until) => {
  expect(bounds(query)).toEqual([since, until]);
});

test('midnight belongs to one of two adjacent periods', () => {
  const periods = [{ since: '2026-11-01', until: '2026-11-30' }, { since: '2026-12-01' }].map(
    (query) => periodOf(query, NOW),
  );
  expect(periods.map((period) => isWithin(period, '2026-12-01T00:00:00Z'))).toEqual([false, true]);
});

test('a period that is in the future, or backwards, is refused', () => {
  expect(() => periodOf({ since: '2027-01-01' }, NOW)).toThrow('since: is in the future');
  expect(() => periodOf({ since: '1d', until: '2d' }, NOW)).toThrow('until: must be later');
});

test.each(['01/02/2026', '2026-02-30', '2026-12-01T09:00:00', '30', ''])(
  '%j is not guessed at',
  (text) => {
    expect(TimeOrAge.safeParse(text).error.issues[0].message).toContain('a duration such as 30d');
  },
);
