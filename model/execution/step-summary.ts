// One line on what a step will do, whatever the number of objects.
import { describe, type Resource } from '../resource.ts';
import { count, countKind, listOf } from '../text.ts';
import type { Action } from './next-actions.ts';

/** "Delete load balancer k8s-pr1-web and 2 DNS records". */
export function summariseActions(actions: Action[]): string {
  const clauses = [...Map.groupBy(actions, verbOf)].map(
    ([verb, all]) => `${verb} ${nameOrCount(all.map(({ task }) => task.target))}`,
  );
  const line = listOf(clauses, 2);
  return `${line.charAt(0).toUpperCase()}${line.slice(1)}`;
}

function verbOf({ task: { work, action }, finalizer, approvalId }: Action): string {
  if (work.type === 'hook' && approvalId) return 'skip';
  if (work.type === 'start') return 'start';
  const removed = finalizer ?? (work.type === 'edit' ? work.edit.finalizer : undefined);
  if (removed) return `remove the finalizer ${removed} from`;
  return work.type === 'force-delete' ? 'force-delete' : action;
}

/** A resource is named if it is the only one of its kind. */
export function nameOrCount(resources: Resource[]): string {
  const distinct = new Map(resources.map((resource) => [resource.uid, resource])).values();
  const kinds = [...Map.groupBy(distinct, nounOf)].map(([noun, [first, ...others]]) =>
    first && others.length === 0
      ? describe({ ...first, kind: noun })
      : countKind(others.length + 1, noun),
  );
  return kinds.length > 4
    ? listOf([...kinds.slice(0, 3), count(kinds.length - 3, 'other kind')], 4)
    : listOf(kinds, 4);
}

/** Kubernetes kinds stay as kubectl shows them. A cloud's `DnsRecord` becomes "DNS record". */
function nounOf({ system, kind }: Resource): string {
  if (system === 'kubernetes') return kind;
  if (system === 'hook') return kind.replace(/^Hook$/, 'hook');
  return kind
    .replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
    .toLowerCase()
    .replace(/\b(dns|ip)\b/g, (initials) => initials.toUpperCase());
}
