import { useQuery } from '../router.ts';

const MONTHS = 6;
const MONTH = new Intl.DateTimeFormat(undefined, {
  month: 'long',
  year: 'numeric',
  timeZone: 'UTC',
});

interface Period {
  label: string;
  since: string;
  until?: string;
}

/** A month is given by its dates, so that a forwarded link shows the same period later. */
function periods(now: Date): Period[] {
  const day = (monthsAgo: number, date: number) =>
    new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - monthsAgo, date));
  const months = Array.from({ length: MONTHS }, (_, ago) => ({
    label: MONTH.format(day(ago, 1)),
    since: day(ago, 1).toISOString().slice(0, 10),
    until: day(ago - 1, 0)
      .toISOString()
      .slice(0, 10),
  }));
  return [...[7, 30, 90, 365].map((n) => ({ label: `Last ${n} days`, since: `${n}d` })), ...months];
}

export function PeriodChoice() {
  const [{ since = '30d', until }, change] = useQuery();
  const offered = periods(new Date());
  const current = offered.find((one) => one.since === since && one.until === until);
  const linked = { label: `${since} to ${until ?? 'now'}`, since, until };
  const all = current ? offered : [...offered, linked];
  return (
    <select
      aria-label="Period"
      value={(current ?? linked).label}
      onChange={({ currentTarget }) => {
        const chosen = all[currentTarget.selectedIndex];
        change({ since: chosen?.since, until: chosen?.until });
      }}
    >
      {all.map(({ label }) => (
        <option key={label}>{label}</option>
      ))}
    </select>
  );
}
