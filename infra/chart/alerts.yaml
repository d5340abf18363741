# Every API server reports the same gauges, so each rule takes the maximum over servers.
groups:
  - name: unwind
    rules:
      - alert: UnwindTeardownStuck
        expr: max by (job, namespace, cluster, kind) (unwind_run_oldest_running_seconds) > 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A {{ $labels.kind }} on {{ $labels.cluster }} has run for over an hour
          description: '`unwind list` says what it is waiting for.'
      - alert: UnwindApprovalWaitingTooLong
        expr: max by (job, namespace, cluster) (unwind_approval_oldest_pending_seconds) > 4 * 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: An approval on {{ $labels.cluster }} has waited for over four hours
          description: Approve or deny it on the web page.
      - alert: UnwindNamespaceStuck
        expr: max by (cluster) (unwind_namespace_oldest_terminating_seconds) > 15 * 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A namespace on {{ $labels.cluster }} has been Terminating for over 15 minutes
          description: '`unwind why -A` says why, and `unwind down --stuck` finishes it.'
      - alert: UnwindClusterUnreachable
        expr: max by (cluster) (unwind_cluster_up) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: No worker can list the namespaces of {{ $labels.cluster }}, so some may be stuck
          description: Read the workers' logs, and run `unwind doctor`.
      - alert: UnwindSweepMissed
        expr: |
          max by (job, namespace) (unwind_sweep_overdue_seconds) > 3 * 3600
          or max by (job, namespace) (unwind_sweep_scheduled) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A sweep is three hours overdue, or its schedule is paused or gone
          description: Read the newest sweep's report. One that was refused or failed does not count.
      - alert: UnwindGuardCannotWatch
        expr: max by (job, namespace) (unwind_guard_unwatched_kinds) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The guard cannot watch some kinds, so it lets their controllers be removed
          description: The guard's log names each kind, and the reason.
      - alert: UnwindNoWorkers
        expr: max by (job, namespace) (unwind_workers) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No worker is running, so no teardown can move
          description: Read the workers' logs, and run `unwind doctor`.
      - alert: UnwindMetricsMissing
        expr: |
          max by (job, namespace, source) (unwind_metrics_source_up) == 0
          or absent(unwind_metrics_source_up)
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: The API, Temporal or the archive does not answer, so other alerts may not fire
          description: Read the API's logs, and run `unwind doctor`.
