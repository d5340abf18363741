import type { Sweep } from '../../model/sweep/sweep.ts';
import { clean, paint } from '../output.ts';
import { indent, paintState, prose, section, table } from './parts.ts';

const MOST_UPCOMING = 10;

const heading = (...titles: string[]) => titles.map((title) => paint('dim', title));

/** The expired are not cut short: they are the list that an approver reviews. */
export function drawSweep({
  id,
  state,
  message,
  expired,
  skipped,
  upcoming = [],
}: Sweep): string[] {
  const rows = expired.map((one) => [
    ...[one.name, one.kind, one.cluster, one.expiresAt, one.teardownId ?? '-'].map(clean),
    one.state ? paintState(one.state) : '-',
    clean(one.reason),
  ]);
  const titles = heading('NAME', 'KIND', 'CLUSTER', 'EXPIRED', 'TEARDOWN', 'STATE', 'BY');
  const reasons = skipped.flatMap(({ name, kind, cluster, reason }) => [
    clean(kind === 'namespace' ? `${name} on ${cluster}` : cluster),
    ...indent(prose(reason, 'dim')),
  ]);
  return [
    `${paint('bold', `Sweep ${id}`)}: ${paintState(state)}`,
    ...prose(message),
    ...section('Expired', rows.length > 0 ? table([titles, ...rows]) : []),
    ...section('Skipped', reasons),
    ...section('Expires next', upcoming.length > 0 ? drawUpcoming(upcoming) : []),
  ];
}

function drawUpcoming(upcoming: NonNullable<Sweep['upcoming']>): string[] {
  const rows = upcoming
    .slice(0, MOST_UPCOMING)
    .map((one) => [one.name, one.kind, one.cluster, one.expiresAt, one.reason].map(clean));
  const rest = upcoming.length - rows.length;
  return [
    ...table([heading('NAME', 'KIND', 'CLUSTER', 'EXPIRES', 'BY'), ...rows]),
    ...(rest > 0 ? [paint('dim', `… and ${rest} more, which -o json lists`)] : []),
  ];
}

export function drawSweeps(sweeps: Sweep[]): string[] {
  const rows = sweeps.map(({ id, state, dryRun, requestedAt, requestedBy, expired, skipped }) => [
    clean(id),
    paintState(state) + (dryRun ? ' (dry run)' : ''),
    ...[requestedAt, requestedBy, `${expired.length}`, `${skipped.length}`].map(clean),
  ]);
  return table([heading('ID', 'STATE', 'STARTED', 'BY', 'EXPIRED', 'SKIPPED'), ...rows]);
}
