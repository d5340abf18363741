// Times in plain words. The exact time is in the tooltip.
import { useEffect, useState } from 'preact/hooks';
import { formatDuration } from '../../model/duration.ts';
import { relativeTime } from '../../model/relative-time.ts';
import { Time } from './parts.tsx';

/** The time, renewed often enough that the words stay true. */
function useNow(everyMs?: number): number {
  const [, redraw] = useState(0);
  useEffect(() => {
    const timer = everyMs && setInterval(() => redraw((n) => n + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

/** "5 minutes ago", "in 2 days". */
export function Ago({ at }: { at: string }) {
  const now = useNow(20_000);
  const exact = new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'long' });
  return (
    <time dateTime={at} title={exact}>
      {relativeTime(Date.parse(at) - now)}
    </time>
  );
}

/** Both ways, for a time that someone may have to act by. */
export function When({ at }: { at: string }) {
  return (
    <>
      <Ago at={at} />
      <small>
        <Time at={at} />
      </small>
    </>
  );
}

/** "2m 5s". With no end, it counts on. */
export function Elapsed({ from, to }: { from: string; to?: string }) {
  const now = useNow(to ? undefined : 1000);
  const text = formatDuration((to ? Date.parse(to) : now) - Date.parse(from));
  return <>{text.replace(/(?<=[a-z])(?=\d)/, ' ')}</>;
}
