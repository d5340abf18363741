import { Gauge, Registry } from 'prom-client';

const HELP = {
  unwind_metrics_source_up: 'Whether this source could be read. Its gauges are absent otherwise.',
  unwind_workers: 'Workers that have asked Temporal for work in the last two minutes.',
  unwind_runs_open: 'Teardowns, holds and restores that have not ended.',
  unwind_run_oldest_running_seconds:
    'The longest that a run which needs nobody has run since its request or its last decision.',
  unwind_approvals_pending: 'Approvals that wait for a person.',
  unwind_approval_oldest_pending_seconds: 'How long the oldest pending approval has waited.',
  unwind_teardowns_ended_last_day: 'Teardowns that ended in the last 24 hours.',
  unwind_sweep_scheduled: "Whether Temporal has the janitor's schedule, and it is not paused.",
  unwind_sweep_overdue_seconds: 'How long a sweep has been due with none completing.',
  unwind_sweep_last_completed_timestamp_seconds: 'When the last completed sweep began.',
};
export type GaugeName = keyof typeof HELP;
type Labels = Record<string, string>;

/** One reading of some gauges. It is made anew each time, so no series outlives its cause. */
export class Gauges {
  readonly registry = new Registry();

  set(name: GaugeName, value: number, labels: Labels = {}): void {
    const gauge =
      (this.registry.getSingleMetric(name) as Gauge | undefined) ??
      new Gauge({
        name,
        help: HELP[name],
        labelNames: Object.keys(labels),
        registers: [this.registry],
      });
    gauge.set(labels, value);
  }
}

export function secondsSince(ms: number | undefined): number {
  return ms === undefined ? 0 : Math.max(0, Math.round((Date.now() - ms) / 1000));
}
