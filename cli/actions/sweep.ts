import { setTimeout as sleep } from 'node:timers/promises';
import type { EnvironmentKind, Sweep } from '../../model/sweep/sweep.ts';
import { drawSweep, drawSweeps } from '../draw/sweep.ts';
import { EXIT, exitCodeOfState } from '../exit.ts';
import { clean, narrator, paint, show, type OutputOptions } from '../output.ts';
import { onlyCluster, withSession } from '../session.ts';

const POLL_MS = 500;

export function sweep(
  options: OutputOptions & { dryRun?: boolean; reviewed?: string; wait?: boolean },
): Promise<void> {
  const { dryRun, reviewed: sweepId, wait = true } = options;
  return withSession(options, 'work', async ({ api, interrupted }) => {
    let current = await api.startSweep({ dryRun, sweepId });
    const started = [`The sweep ${clean(current.id)} has started.`];
    if (!wait) return show(options, current, () => started);
    narrator(options)(started);
    while (current.state === 'running') {
      await sleep(POLL_MS);
      if (interrupted.aborted) return;
      current = await api.sweep(current.id);
    }
    show(options, current, drawSweep);
    process.exitCode = exitCodeOf(current);
  });
}

/** A sweep that completed takes the worst code of its teardowns. */
function exitCodeOf({ state, dryRun, expired }: Sweep): number {
  if (state !== 'completed' || dryRun) return exitCodeOfState(state);
  const codes = expired.map((one) => exitCodeOfState(one.state ?? 'running'));
  return [EXIT.failed, EXIT.awaitingApproval].find((code) => codes.includes(code)) ?? EXIT.done;
}

export function sweeps(
  id: string | undefined,
  options: OutputOptions & { limit: number; after?: string },
): Promise<void> {
  return withSession(options, 'read', async ({ api }) => {
    if (id !== undefined) return show(options, await api.sweep(id), drawSweep);
    const page = await api.sweeps({ limit: options.limit, after: options.after });
    const more = page.next ? [paint('dim', `For older ones, add --after ${page.next}`)] : [];
    show(options, page, ({ items }) =>
      items.length > 0 ? [...drawSweeps(items), ...more] : ['No sweeps were found.'],
    );
  });
}

export async function extend(
  name: string,
  by: string,
  options: OutputOptions & { cluster?: string; kind?: EnvironmentKind },
): Promise<void> {
  const cluster = options.cluster ?? (await onlyCluster());
  const body = { by, kind: options.kind };
  await withSession(options, 'work', async ({ api }) => {
    show(options, await api.extend(cluster, name, body), ({ kind, expiresAt, previous }) => [
      clean(`The ${kind} ${name} now expires at ${expiresAt} (it was ${previous}).`),
    ]);
  });
}
