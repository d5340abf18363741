import type { StuckReport } from '../../model/stuck/report.ts';
import { useLive } from './live.ts';
import { linkTo, Listing, Thing, Time, Title, Trouble } from './parts.tsx';

/** Each answer lists every kind in every cluster that has a Terminating namespace. */
const POLL_MS = 60_000;

export function StuckPage() {
  const live = useLive<StuckReport>('v1/stuck', { everyMs: POLL_MS });
  const { causes = [], namespaces = [], unreachable = [], notChecked = [] } = live.data ?? {};
  const byName = new Map(namespaces.map((each) => [`${each.cluster}/${each.name}`, each]));
  const where = unreachable.length > 0 ? ' in the clusters that answered' : '';
  return (
    <>
      <Title text="Stuck namespaces" />
      <Trouble live={live} />
      <Listing title="Clusters that could not be listed" tone="failed" items={unreachable}>
        {({ cluster, message }) => `${cluster}: ${message}`}
      </Listing>
      {live.data && causes.length === 0 && <p class="empty">No namespace is Terminating{where}.</p>}
      {causes.map(({ cluster, title, reason, targets, leaks, namespaces: names }) => (
        <section class="card" key={`${cluster}/${title}`}>
          <h2>
            {title} on {cluster}
          </h2>
          <p>{reason}</p>
          <div class="columns">
            <Listing
              title="Namespaces"
              items={names.flatMap((name) => byName.get(`${cluster}/${name}`) ?? [])}
            >
              {({ name, teardownId, terminatingSince, cannotAdopt }) => (
                <>
                  <strong>{teardownId ? <a href={linkTo(teardownId)}>{name}</a> : name}</strong>{' '}
                  <span class="muted">
                    since <Time at={terminatingSince} /> {!teardownId && cannotAdopt}
                  </span>
                </>
              )}
            </Listing>
            <Listing title="Objects" items={targets} first={5}>
              {(target) => <Thing of={target} note={target.lastError} />}
            </Listing>
            <Listing title="Forcing may leave behind" items={leaks} first={5}>
              {(leak) => leak}
            </Listing>
          </div>
        </section>
      ))}
      <Listing title="Not checked" items={notChecked}>
        {(text) => text}
      </Listing>
      {namespaces.some(({ teardownId }) => !teardownId) && (
        <p class="muted">
          <code>unwind down --stuck</code> finishes them, with one approval for each cause.
        </p>
      )}
    </>
  );
}
