// The page loads this file, so it imports no schema.
import { parseClusterLabel } from '../../model/input/cluster-label.ts';
import type { Skipped, Sweep } from '../../model/sweep/sweep.ts';
import type { Principal } from '../principal.ts';
import { hasScope, type Scope } from '../scope.ts';

export function scopeOf({ kind, cluster, name }: Omit<Skipped, 'reason'>): Scope {
  return {
    cluster: parseClusterLabel(cluster),
    namespaces: kind === 'namespace' ? [name] : undefined,
  };
}

/** The sweep, less the environments that the principal may not view. */
export function visibleTo(principal: Principal, sweep: Sweep): Sweep {
  const visible = (entry: Skipped) => hasScope(principal, 'viewer', scopeOf(entry));
  return {
    ...sweep,
    expired: sweep.expired.filter(visible),
    skipped: sweep.skipped.filter(visible),
    upcoming: sweep.upcoming?.filter(visible),
  };
}
