// Helm knows a release only by its records, so a restore looks after those.
import { isReleaseRecord, parseRecordName, releaseKey } from '../../model/helm/record.ts';
import type { RestoreReport } from '../../model/receipt.ts';
import { describe, explained, type Resource } from '../../model/resource.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { discover, kindOf } from '../kubernetes/discovery.ts';
import { list } from '../kubernetes/read.ts';
import { restorerOf, type Entry } from '../snapshot/recreate.ts';

/** Leaves out the records of a release that has been installed again. Helm would take an old one for its newest. */
export async function withoutSupersededRecords(
  api: KubeApi,
  entries: Entry[],
  saved: Set<string>,
  report: RestoreReport,
): Promise<Entry[]> {
  const records = entries.map(({ resource }) => resource).filter(parseRecordName);
  if (records.length === 0) return entries;
  const { kinds } = await discover(api);
  const places = new Map(records.map((each) => [`${each.kind} ${each.namespace}`, each]));
  const live = await Promise.all(
    [...places.values()].map(async (place) => {
      const kind = kindOf(kinds, place);
      return kind ? list(api, kind, { namespace: place.namespace }) : [];
    }),
  );
  const reinstalled = new Set(
    live
      .flat()
      .filter((each) => isReleaseRecord(each) && !saved.has(each.uid) && !restorerOf(each))
      .map(keyOf),
  );
  const superseded = new Set(records.filter((each) => reinstalled.has(keyOf(each))));
  for (const record of superseded) {
    const reason = `The Helm release ${keyOf(record)} has been installed again, and keeps its new history.`;
    report.skipped.push(explained(record, reason));
  }
  return entries.filter(({ resource }) => !superseded.has(resource));
}

/** A line on each release whose newest record did not come back. */
export function releasesNotRestored(report: RestoreReport): string[] {
  const { restored, skipped, failed, cannotRestore } = report;
  const lost = new Map([...failed, ...cannotRestore].map((each) => [each.uid, each.reason]));
  const revision = (record: Resource) => parseRecordName(record)?.revision ?? 0;
  const records = [...restored, ...skipped, ...failed, ...cannotRestore]
    .filter(parseRecordName)
    .sort((a, b) => revision(b) - revision(a));
  return [...Map.groupBy(records, keyOf)].flatMap(([key, [newest, ...older]]) => {
    if (!newest || !lost.has(newest.uid)) return [];
    const effect = older.every(({ uid }) => lost.has(uid))
      ? `helm list will not show the Helm release ${key}`
      : `helm list will show an older revision of the Helm release ${key}`;
    return `${effect}, because ${describe(newest)} was not restored. ${lost.get(newest.uid)} Run helm upgrade --install to adopt its objects again, with --force-conflicts in Helm 4.`;
  });
}

function keyOf(record: Resource): string {
  const release = parseRecordName(record);
  return release ? releaseKey(release) : '';
}
