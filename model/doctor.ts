// What `unwind doctor` finds.
import { listOf } from './text.ts';

/** `unchecked` cannot be known without changing something. Only `failed` fails the command. */
export type Finding =
  | { status: 'ok'; detail: string }
  | { status: 'failed' | 'warning' | 'unchecked'; detail: string; fix: string };

export type Check = { subject: string; check: string } & Finding;

export interface Report {
  ok: boolean;
  checks: Check[];
}

export const ok = (detail: string): Finding => ({ status: 'ok', detail });
export const failed = (detail: string, fix: string): Finding => ({ status: 'failed', detail, fix });
export const warning = (detail: string, fix: string): Finding => ({
  status: 'warning',
  detail,
  fix,
});
export const unchecked = (detail: string, fix: string): Finding => ({
  status: 'unchecked',
  detail,
  fix,
});

export function reportOf(checks: Check[]): Report {
  return { ok: checks.every(({ status }) => status !== 'failed'), checks };
}

/** What Unwind does with each verb. `chart` is the value that grants one that is optional. */
export const KUBERNETES_RIGHTS: { verb: string; use: string; chart?: string }[] = [
  { verb: 'list', use: 'to plan, and to prove that nothing is left' },
  { verb: 'get', use: 'to take snapshots, and to read an object again before a write' },
  { verb: 'watch', use: 'to hear at once that an object has gone, or a cause is fixed' },
  { verb: 'delete', use: 'to delete in order' },
  {
    verb: 'patch',
    use: 'to stop GitOps, extend an expiry, start a controller and remove an approved finalizer',
  },
  {
    verb: 'create',
    use: 'to restore, and on a few kinds to run hooks',
    chart: 'rbac.restore.enabled',
  },
];

/** `denied` holds the resources on which the verb is not allowed across the cluster. */
export function rightFinding(
  { verb, use, chart }: (typeof KUBERNETES_RIGHTS)[number],
  denied: string[],
): Finding {
  if (denied.length === 0) return ok(`Allowed on every kind, ${use}.`);
  const detail = `Not allowed on ${listOf(denied, 4)}. It is needed ${use}.`;
  const grant = `Bind a ClusterRole that allows ${verb} on them`;
  return chart
    ? warning(detail, `${grant}; in the chart, set ${chart}.`)
    : failed(detail, `${grant}, such as the chart's.`);
}
