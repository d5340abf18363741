// Keeps a running sweep's report in the archive up to date.
import { isDeepStrictEqual } from 'node:util';
import { withReports, type TeardownReport } from '../../model/sweep/report.ts';
import type { SweptTeardown } from '../../workflows/activities.ts';
import { requestDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { sweepDoc } from './documents.ts';

export async function saveReports(
  { archive }: ActivityContext,
  sweepId: string,
  reports: TeardownReport[],
): Promise<void> {
  if (reports.length === 0) return;
  const before = await archive.readOrSkip(sweepDoc(sweepId));
  if (!before) return;
  const after = withReports(before, reports);
  if (!isDeepStrictEqual(before, after)) await archive.write(sweepDoc(sweepId), after);
}

/** Stores each new child's request first, so that the API knows every id that the report gives. */
export async function recordStarts(
  context: ActivityContext,
  sweepId: string,
  teardowns: SweptTeardown[],
): Promise<void> {
  const requests = teardowns
    .filter(({ state }) => state === 'started')
    .map(({ request }) => request);
  await Promise.all(
    requests.map((request) => context.archive.create(requestDoc(request.id), request)),
  );
  const reports = requests.map(({ id, spec }) => ({
    spec,
    teardownId: id,
    state: 'running' as const,
  }));
  await saveReports(context, sweepId, reports);
}
