import { hasControllerFinalizer } from '../../model/controllers/finalizers.ts';
import { isOverdue } from '../../model/execution/wait-causes.ts';
import type { Environment } from '../../model/planning/environment.ts';
import { hasStatus } from './api.ts';
import { pages } from './pages.ts';
import { MOST_SEPARATE_NAMESPACES } from './read.ts';
import type { Reader } from './reader.ts';

interface WarningEvent {
  involvedObject: { uid?: string };
  message?: string;
  lastTimestamp?: string | null;
  eventTime?: string | null;
  series?: { lastObservedTime?: string };
  metadata: { creationTimestamp: string };
}

/** Records the latest warning of each object, in the namespaces where a deletion is waiting. */
export async function readWarningEvents(reader: Reader, env: Environment): Promise<void> {
  const waiting = env.members.filter(
    (object) => object.deletedAt && (hasControllerFinalizer(object) || isOverdue(object, env)),
  );
  const namespaces = new Set(waiting.map(({ namespace }) => namespace ?? 'default'));
  const each = namespaces.size > MOST_SEPARATE_NAMESPACES ? [undefined] : [...namespaces];
  await Promise.all(each.map((namespace) => readWarnings(reader, namespace)));
}

/** With no namespace, those of the whole cluster. */
export async function readWarnings({ api, inventory }: Reader, namespace?: string): Promise<void> {
  const events: WarningEvent[] = [];
  const collection = { apiVersion: 'v1', plural: 'events', namespace };
  const query = { fieldSelector: 'type=Warning' };
  try {
    for await (const { items } of pages<WarningEvent>(api, collection, { query }))
      events.push(...items);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
  }
  for (const event of events.toSorted((a, b) => timeOf(a) - timeOf(b))) {
    const { involvedObject, message } = event;
    if (involvedObject.uid && message)
      inventory.warnings.set(involvedObject.uid, { message, at: timeOf(event) });
  }
}

function timeOf({ series, lastTimestamp, eventTime, metadata }: WarningEvent): number {
  return Date.parse(
    series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp,
  );
}
