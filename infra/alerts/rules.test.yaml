# promtool test rules infra/alerts/rules.test.yaml
rule_files: [rules.yaml]
tests:
  - name: Two servers give one alert for each fault, and none for what is only slow
    interval: 1m
    input_series:
      - {
          series: 'unwind_run_oldest_running_seconds{cluster="a",kind="teardown",pod="1"}',
          values: 3700+60x30,
        }
      - {
          series: 'unwind_run_oldest_running_seconds{cluster="a",kind="teardown",pod="2"}',
          values: 3700+60x30,
        }
      - {
          series: 'unwind_run_oldest_running_seconds{cluster="b",kind="teardown",pod="1"}',
          values: 0+60x30,
        }
      - { series: 'unwind_approval_oldest_pending_seconds{cluster="a"}', values: 3600+60x30 }
      - { series: 'unwind_approval_oldest_pending_seconds{cluster="b"}', values: 14500+60x30 }
      - { series: 'unwind_sweep_overdue_seconds{job="late"}', values: 10900+60x30 }
      - { series: 'unwind_sweep_overdue_seconds{job="fine"}', values: 0+60x30 }
      - { series: 'unwind_sweep_scheduled{job="fine"}', values: 1+0x30 }
      - { series: 'unwind_sweep_scheduled{job="paused"}', values: 0+0x30 }
      - { series: 'unwind_guard_unwatched_kinds{job="denied"}', values: 2+0x30 }
      - { series: 'unwind_guard_unwatched_kinds{job="fine"}', values: 0+0x30 }
      - { series: 'unwind_workers', values: 0+0x30 }
    promql_expr_test:
      - expr: count by (alertname, cluster, job) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="UnwindTeardownStuck",cluster="a"}', value: 1 }
          - { labels: '{alertname="UnwindApprovalWaitingTooLong",cluster="b"}', value: 1 }
          - { labels: '{alertname="UnwindSweepMissed",job="late"}', value: 1 }
          - { labels: '{alertname="UnwindSweepMissed",job="paused"}', value: 1 }
          - { labels: '{alertname="UnwindGuardCannotWatch",job="denied"}', value: 1 }
          - { labels: '{alertname="UnwindNoWorkers"}', value: 1 }
          - { labels: '{alertname="UnwindMetricsMissing"}', value: 1 }
  - name: Two workers give one alert for a stuck namespace, and none for a deletion that takes its time
    interval: 1m
    input_series:
      - { series: 'unwind_metrics_source_up', values: 1+0x30 }
      - {
          series: 'unwind_namespace_oldest_terminating_seconds{cluster="stuck",pod="1"}',
          values: 60+60x30,
        }
      - {
          series: 'unwind_namespace_oldest_terminating_seconds{cluster="stuck",pod="2"}',
          values: 60+60x30,
        }
      - { series: 'unwind_namespace_oldest_terminating_seconds{cluster="busy"}', values: 600+0x30 }
      - { series: 'unwind_cluster_up{cluster="down"}', values: 0+0x30 }
      - { series: 'unwind_cluster_up{cluster="stuck",pod="1"}', values: 0+0x30 }
      - { series: 'unwind_cluster_up{cluster="stuck",pod="2"}', values: 1+0x30 }
    promql_expr_test:
      - expr: count by (alertname, cluster) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - { labels: '{alertname="UnwindNamespaceStuck",cluster="stuck"}', value: 1 }
          - { labels: '{alertname="UnwindClusterUnreachable",cluster="down"}', value: 1 }
