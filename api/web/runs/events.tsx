import { useEvents } from '../live.ts';
import { Some } from '../parts.tsx';

const FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export function Events({ path }: { path: string }) {
  const events = useEvents(path);
  return (
    <section class="card events">
      <h2>Events</h2>
      <Some items={events.toReversed()} first={12}>
        {({ at, type, message }) => (
          <>
            <time dateTime={at} title={at}>
              {FORMAT.format(new Date(at))}
            </time>
            <span data-type={type}>{message}</span>
          </>
        )}
      </Some>
    </section>
  );
}
