// What people have said no to, by namespace UID. It outlasts a restart, and Temporal's retention.
import pLimit from 'p-limit';
import { howDeclined, stillHolds, type TerminatingNamespace } from '../../model/stuck/watch.ts';
import type { Archive } from '../archive/archive.ts';
import { plannedUidsDoc } from '../teardown/documents.ts';
import type { writeReceipt } from '../teardown/steps/receipt.ts';
import { DECLINED, declinedDoc } from './documents.ts';

/** Wraps a teardown's last step. That gives up its locks, after which `watch` could slip in. */
export function recordingDeclined(close: typeof writeReceipt): typeof writeReceipt {
  return async (context, closing) => {
    const {
      request: { id, spec },
      status,
    } = closing;
    const how = howDeclined(status);
    if (how) {
      const archive = context.archive.skippingDamaged();
      const declined = { how, at: status.endedAt ?? new Date().toISOString() };
      const planned = (await archive.find(plannedUidsDoc(id)))?.scope.namespaces;
      const uids = planned?.flatMap(({ uid }) => uid ?? []) ?? spec.terminating ?? [];
      await pLimit(16).map(uids, (uid) => archive.write(declinedDoc(`${uid}.${id}`), declined));
    }
    return close(context, closing);
  };
}

export async function wasDeclined(
  archive: Archive,
  namespace: TerminatingNamespace,
): Promise<boolean> {
  const names = await archive.names(DECLINED, { prefix: `${namespace.uid}.` });
  const all = await Promise.all(names.map((name) => archive.read(declinedDoc(name))));
  return all.some((declined) => stillHolds(declined, namespace));
}
