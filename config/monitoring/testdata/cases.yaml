# Cases for `promtool test rules`. A series has a sample each minute, and `0x9` is ten samples. Each check lists ALL that
# fires at its time, so it also shows what stays quiet. rules.yaml is the PrometheusRule's spec.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- name: a stopped shard pages once, after more than a restart
  interval: 1m
  input_series:
  - &up {series: 'up{job="nave", instance="a"}', values: 1x600}
  - &leader {series: 'nave_leader{job="nave", instance="a"}', values: 1x600}
  - {series: 'nave_shard_running{shard="eu"}', values: 1x4 0x30}
  - {series: 'nave_shard_running{shard="us"}', values: 1x4 0x6 1x30}
  promql_expr_test:
  - {eval_time: 14m, expr: &firing 'sum without (alertstate) (ALERTS{alertstate="firing"})', exp_samples: []}
  - eval_time: 15m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveShardNotRunning", severity="critical", shard="eu"}'}

- name: a dead hub pages once
  interval: 1m
  input_series:
  - {series: 'up{job="nave", instance="a"}', values: 1x9 0x60}
  - {series: 'up{job="nave", instance="b"}', values: 1x9 0x60}
  - {series: 'up{job="other", instance="c"}', values: 1x70}
  - {series: 'nave_leader{job="nave", instance="a"}', values: 1x9 stale}
  - {series: 'nave_shard_running{shard="eu"}', values: 1x9 stale}
  - {series: 'nave_cluster_reachable{cluster="eu-1"}', values: 1x8 0 stale}
  - {series: 'nave_cluster_reachable{cluster="eu-2"}', values: 1x8 0 stale}
  promql_expr_test:
  - {eval_time: 13m, expr: *firing, exp_samples: []}
  - eval_time: 14m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveAbsent", severity="critical"}'}
  - eval_time: 15m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveAbsent", severity="critical"}'}
  - eval_time: 60m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveAbsent", severity="critical"}'}

- name: replicas that keep restarting page once, though a shard leads
  interval: 1m
  input_series:
  - {series: 'up{job="nave", instance="a"}', values: 1x9 0 0 1 0 0 0 1 0 0 0 1}
  - {series: 'nave_leader{job="nave", instance="a"}', values: 1x9 stale _ 0 stale _ _ 0 stale _ _ 1}
  - {series: 'nave_leader{job="nave", instance="s", shard="eu"}', values: 1x20}
  promql_expr_test:
  - {eval_time: 14m, expr: *firing, exp_samples: []}
  - eval_time: 15m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveNoLeader", severity="critical"}'}
  - eval_time: 19m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveNoLeader", severity="critical"}'}
  - {eval_time: 20m, expr: *firing, exp_samples: []}

- name: a leader change neither resets nor doubles an alert
  interval: 1m
  input_series:
  - {series: 'up{job="nave", instance="b"}', values: 1x60}
  - {series: 'nave_leader{job="nave", instance="a"}', values: 1x7 stale}
  - {series: 'nave_leader{job="nave", instance="b"}', values: 0x9 1x50}
  - {series: 'nave_cluster_reachable{instance="a", cluster="eu-1"}', values: 0x7 stale}
  - {series: 'nave_cluster_reachable{instance="b", cluster="eu-1"}', values: _x10 0x10 1x10}
  - {series: 'nave_source_ready{instance="a", namespace="team", source="fleet"}', values: 0x7 stale}
  - {series: 'nave_source_ready{instance="b", namespace="team", source="fleet"}', values: _x10 0x10 1x10}
  - {series: 'nave_notifier_ready{instance="a", namespace="team", notifier="chat"}', values: 0x7 stale}
  - {series: 'nave_notifier_ready{instance="b", namespace="team", notifier="chat"}', values: _x10 0x10 1x10}
  - {series: 'nave_set_ready{instance="a", namespace="team", set="apps"}', values: 0x7 stale}
  - {series: 'nave_set_ready{instance="b", namespace="team", set="apps"}', values: _x10 0x10 1x10}
  - {series: 'nave_sync_stalled{instance="a", namespace="team", sync="shop"}', values: 1x7 stale}
  - {series: 'nave_sync_stalled{instance="b", namespace="team", sync="shop"}', values: _x10 1x10 0x10}
  - {series: 'nave_held_deletions{instance="a", namespace="team", sync="db"}', values: 2x7 stale}
  - {series: 'nave_held_deletions{instance="b", namespace="team", sync="db"}', values: _x10 2x10 0x10}
  promql_expr_test:
  - {eval_time: 9m, expr: *firing, exp_samples: []}
  - eval_time: 10m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveClusterUnreachable", severity="warning", cluster="eu-1"}'}
  - eval_time: 14m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveClusterUnreachable", severity="warning", cluster="eu-1"}'}
  - eval_time: 15m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveClusterUnreachable", severity="warning", cluster="eu-1"}'}
    - {value: 1, labels: '{alertname="NaveSourceNotReady", severity="warning", namespace="team", source="fleet"}'}
    - {value: 1, labels: '{alertname="NaveNotifierNotReady", severity="warning", namespace="team", notifier="chat"}'}
    - {value: 1, labels: '{alertname="NaveSyncSetNotReady", severity="warning", namespace="team", set="apps"}'}
    - {value: 1, labels: '{alertname="NaveSyncStalled", severity="warning", namespace="team", sync="shop"}'}
    - {value: 1, labels: '{alertname="NaveDeletionHeld", severity="warning", namespace="team", sync="db"}'}
  - {eval_time: 21m, expr: *firing, exp_samples: []}

- name: leader changes are counted once for all replicas
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_leader_changes_total{instance="a"}', values: 40x9 41x9 42x9 43x9 44x9 45x80}
  - {series: 'nave_leader_changes_total{instance="b"}', values: _x25 42x4 43x9 44x9 45x80}
  - {series: 'nave_leader_changes_total{instance="t", shard="us"}', values: 0x9 1x9 2x9 3x9 4x9 5x80}
  # A shard's only replica restarts once.
  - {series: 'nave_leader_changes_total{instance="s", shard="eu"}', values: 40x9 0 41x120}
  promql_expr_test:
  - {eval_time: 49m, expr: *firing, exp_samples: []}
  - eval_time: 50m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveLeaderChangingOften", severity="warning"}'}
    - {value: 1, labels: '{alertname="NaveLeaderChangingOften", severity="warning", shard="us"}'}
  - {eval_time: 80m, expr: *firing, exp_samples: []}

- name: only a leader's queue is a backlog
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_leader{job="nave", instance="b"}', values: 0x60}
  - {series: 'nave_leader{job="nave", instance="s", shard="eu"}', values: 1x60}
  - {series: 'workqueue_depth{job="nave", instance="a", controller="sync", priority="0"}', values: 500x10 0x50}
  - {series: 'workqueue_depth{job="nave", instance="b", controller="sync", priority="0"}', values: 500x60}
  - {series: 'workqueue_depth{job="nave", instance="s", controller="synctarget", priority="0"}', values: 30x20 0x40}
  - {series: 'workqueue_depth{job="nave", instance="s", controller="synctarget", priority="-100"}', values: 30x60}
  promql_expr_test:
  - {eval_time: 14m, expr: *firing, exp_samples: []}
  - eval_time: 15m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveQueueBacklog", severity="warning", shard="eu", controller="synctarget"}'}
  - {eval_time: 21m, expr: *firing, exp_samples: []}

- name: an outage pages within minutes, and stops paging once it is over
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_operations_total{operation="deliver", result="success"}', values: 0+100x360 36000x14 36000+100x60}
  - {series: 'nave_operations_total{operation="deliver", result="failure"}', values: 0x360 100+100x14 1500x60}
  promql_expr_test:
  - {eval_time: 365m, expr: *firing, exp_samples: []}
  - eval_time: 372m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveErrorBudgetBurningFast", severity="critical"}'}
  - {eval_time: 382m, expr: *firing, exp_samples: []}

- name: a lasting 8% of failures pages
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_operations_total{operation="deliver", result="success"}', values: 0+92x30}
  - {series: 'nave_operations_total{operation="deliver", result="failure"}', values: 0+8x30}
  promql_expr_test:
  - {eval_time: 5m, expr: *firing, exp_samples: []}
  - eval_time: 15m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveErrorBudgetBurningFast", severity="critical"}'}

- name: a lasting 2% of failures only warns
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_operations_total{operation="deliver", result="success"}', values: 0+98x120}
  - {series: 'nave_operations_total{operation="deliver", result="failure"}', values: 0+2x120}
  promql_expr_test:
  - {eval_time: 100m, expr: *firing, exp_samples: []}
  - eval_time: 120m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveErrorBudgetBurningSlowly", severity="warning"}'}

- name: half a percent of failures, and any number of rejections, are within the objective
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_operations_total{operation="deliver", result="success"}', values: 0+199x180}
  - {series: 'nave_operations_total{operation="deliver", result="failure"}', values: 0+1x180}
  - {series: 'nave_operations_total{operation="deliver", result="rejected"}', values: 0+500x180}
  promql_expr_test:
  - {eval_time: 30m, expr: *firing, exp_samples: []}
  - {eval_time: 180m, expr: *firing, exp_samples: []}

- name: a burst of retries on a quiet hub does not page
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_operations_total{operation="deliver", result="success"}', values: 0x180}
  - {series: 'nave_operations_total{operation="deliver", result="failure"}', values: 0x59 12x120}
  promql_expr_test:
  - {eval_time: 63m, expr: *firing, exp_samples: []}
  - {eval_time: 180m, expr: *firing, exp_samples: []}

- name: a quiet hub on which everything keeps failing pages
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_operations_total{operation="deliver", result="success"}', values: 0x90}
  - {series: 'nave_operations_total{operation="deliver", result="failure"}', values: 0x59 10+2x30}
  promql_expr_test:
  - {eval_time: 64m, expr: *firing, exp_samples: []}
  - eval_time: 70m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveErrorBudgetBurningFast", severity="critical"}'}

- name: many slow releases warn, and one does not
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_convergence_seconds_bucket{condition="Synced", le="300"}', values: 0x120}
  - {series: 'nave_convergence_seconds_bucket{condition="Synced", le="600"}', values: 0x9 1x49 2+1x60}
  - {series: 'nave_convergence_seconds_bucket{condition="Synced", le="+Inf"}', values: 0x9 1x49 2+1x60}
  - {series: 'nave_convergence_seconds_count{condition="Synced"}', values: 0x9 1x49 2+1x60}
  promql_expr_test:
  - {eval_time: 50m, expr: *firing, exp_samples: []}
  - eval_time: 90m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveConvergenceSlow", severity="warning"}'}

- name: workloads that start slowly are no slow convergence
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_convergence_seconds_bucket{condition="Synced", le="300"}', values: 0+1x60}
  - {series: 'nave_convergence_seconds_bucket{condition="Synced", le="600"}', values: 0+1x60}
  - {series: 'nave_convergence_seconds_bucket{condition="Synced", le="+Inf"}', values: 0+1x60}
  - {series: 'nave_convergence_seconds_count{condition="Synced"}', values: 0+1x60}
  - {series: 'nave_convergence_seconds_bucket{condition="Ready", le="300"}', values: 0x60}
  - {series: 'nave_convergence_seconds_bucket{condition="Ready", le="600"}', values: 0+1x60}
  - {series: 'nave_convergence_seconds_bucket{condition="Ready", le="+Inf"}', values: 0+1x60}
  - {series: 'nave_convergence_seconds_count{condition="Ready"}', values: 0+1x60}
  promql_expr_test:
  - {eval_time: 60m, expr: *firing, exp_samples: []}

- name: one dead cluster gives one warning and no page
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_cluster_reachable{cluster="eu-1"}', values: 0x90}
  - {series: 'nave_cluster_reachable{cluster="eu-2"}', values: 1x90}
  - {series: 'nave_token_renewal_failing{cluster="eu-1"}', values: 1x90}
  - {series: 'nave_spoke_responses_total{cluster="eu-1", code="401"}', values: 0+6x90}
  - {series: 'nave_sync_ready{namespace="team", sync="shop"}', values: 0x90}
  - {series: 'nave_sync_clusters{namespace="team", sync="shop", state="total"}', values: 2x90}
  - {series: 'nave_sync_clusters{namespace="team", sync="shop", state="ready"}', values: 1x90}
  - {series: 'nave_sync_clusters{namespace="team", sync="shop", state="unreachable"}', values: 1x90}
  - {series: 'nave_sync_clusters{namespace="team", sync="shop", state="failed"}', values: 0x90}
  promql_expr_test:
  - {eval_time: 9m, expr: *firing, exp_samples: []}
  - eval_time: 90m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveClusterUnreachable", severity="warning", cluster="eu-1"}'}

- name: a dead fleet gives one page and no warning
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_cluster_reachable{cluster="eu-1"}', values: 0x30 1x10}
  - {series: 'nave_cluster_reachable{cluster="eu-2"}', values: 0x30 1x10}
  - {series: 'nave_cluster_reachable{cluster="eu-3"}', values: 1x40}
  promql_expr_test:
  - {eval_time: 6m, expr: *firing, exp_samples: []}
  - eval_time: 7m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveMostClustersUnreachable", severity="critical"}'}
  - eval_time: 30m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveMostClustersUnreachable", severity="critical"}'}
  - {eval_time: 31m, expr: *firing, exp_samples: []}

- name: a share of bad answers warns, and a few do not
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_spoke_responses_total{cluster="busy", code="2xx"}', values: 0+90x30}
  - {series: 'nave_spoke_responses_total{cluster="busy", code="429"}', values: 0+10x30}
  - {series: 'nave_spoke_responses_total{cluster="strict", code="2xx"}', values: 0+80x30}
  - {series: 'nave_spoke_responses_total{cluster="strict", code="403"}', values: 0+10x30}
  - {series: 'nave_spoke_responses_total{cluster="strict", code="5xx"}', values: 0+10x30}
  - {series: 'nave_spoke_responses_total{cluster="well", code="2xx"}', values: 0+70x30}
  - {series: 'nave_spoke_responses_total{cluster="well", code="404"}', values: 0+20x30}
  - {series: 'nave_spoke_responses_total{cluster="well", code="429"}', values: 0+2x30}
  - {series: 'nave_spoke_responses_total{cluster="well", code="403"}', values: 0+8x30}
  promql_expr_test:
  - {eval_time: 15m, expr: *firing, exp_samples: []}
  - eval_time: 20m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveClusterThrottling", severity="warning", cluster="busy"}'}
    - {value: 1, labels: '{alertname="NaveClusterRefusing", severity="warning", cluster="strict"}'}

- name: repairs that go on are a fight, and many at once are not
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_drift_repaired_total{cluster="fight"}', values: 0 18x4 19x4 20x4 21x4 22x4 23x4 24x4 25x4 26x4 27x4 28x4 29x4 30x30}
  - {series: 'nave_drift_repaired_total{cluster="accident"}', values: 0 400x90}
  promql_expr_test:
  - {eval_time: 40m, expr: *firing, exp_samples: []}
  - eval_time: 50m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveDriftFight", severity="warning", cluster="fight"}'}
  - eval_time: 60m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveDriftFight", severity="warning", cluster="fight"}'}
  - {eval_time: 85m, expr: *firing, exp_samples: []}

- name: a token is left alone while it is being renewed
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_cluster_reachable{cluster="eu-1"}', values: 1x60}
  - {series: 'nave_token_renewal_failing{cluster="eu-1"}', values: 0x29 1x30}
  # It expires in two days.
  - {series: 'nave_credential_expiry_timestamp_seconds{kind="SpokeCluster", name="eu-1", credential="token"}', values: 172800x60}
  promql_expr_test:
  - {eval_time: 44m, expr: *firing, exp_samples: []}
  - eval_time: 45m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveTokenRenewalFailing", severity="warning", cluster="eu-1"}'}
    - {value: 1, labels: '{alertname="NaveCredentialExpiring", severity="warning", kind="SpokeCluster", name="eu-1", credential="token"}'}

- name: a token of a day alerts late in an outage, and not at its start
  interval: 5m
  input_series:
  - {series: 'nave_token_life_seconds{cluster="eks"}', values: 86400x240}
  - {series: 'nave_credential_expiry_timestamp_seconds{kind="SpokeCluster", name="eks", credential="token"}', values: 86400x240}
  promql_expr_test:
  - {eval_time: 12h, expr: &credentials 'count by (alertname) (ALERTS{alertname=~"NaveCredential.*", alertstate="firing"})', exp_samples: []}
  - eval_time: 18h
    expr: *credentials
    exp_samples: [{value: 1, labels: '{alertname="NaveCredentialExpiring"}'}]
  - eval_time: 19h
    expr: *credentials
    exp_samples: [{value: 1, labels: '{alertname="NaveCredentialExpiring"}'}, {value: 1, labels: '{alertname="NaveCredentialsExpireToday"}'}]

- name: credentials that expire together page once, until they have expired
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_cluster_reachable{cluster="eu-1"}', values: 1x70}
  - {series: 'nave_token_renewal_failing{cluster="eu-1"}', values: 0x70}
  # In an hour, in an hour, and in 30 days.
  - {series: 'nave_credential_expiry_timestamp_seconds{kind="SpokeCluster", name="eu-1", credential="certificate_authority"}', values: 3600x70}
  - {series: 'nave_credential_expiry_timestamp_seconds{kind="GitSource", namespace="team", name="eu-1", credential="token"}', values: 3600x70}
  - {series: 'nave_credential_expiry_timestamp_seconds{kind="SpokeCluster", name="eu-2", credential="token"}', values: 2592000x70}
  promql_expr_test:
  - {eval_time: 14m, expr: *firing, exp_samples: []}
  - eval_time: 15m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveCredentialsExpireToday", severity="critical"}'}
    - {value: 1, labels: '{alertname="NaveCredentialExpiring", severity="warning", kind="SpokeCluster", name="eu-1", credential="certificate_authority"}'}
    - {value: 1, labels: '{alertname="NaveCredentialExpiring", severity="warning", kind="GitSource", namespace="team", name="eu-1", credential="token"}'}
  - eval_time: 61m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveCredentialExpiring", severity="warning", kind="SpokeCluster", name="eu-1", credential="certificate_authority"}'}
    - {value: 1, labels: '{alertname="NaveCredentialExpiring", severity="warning", kind="GitSource", namespace="team", name="eu-1", credential="token"}'}

- name: a Sync has the one alert that names its trouble
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_sync_ready{namespace="team", sync="held"}', values: 0x90}
  - {series: 'nave_sync_stalled{namespace="team", sync="held"}', values: 1x90}
  - {series: 'nave_held_deletions{namespace="team", sync="held"}', values: 3x90}
  - {series: 'nave_sync_ready{namespace="team", sync="broken"}', values: 0x90}
  - {series: 'nave_sync_stalled{namespace="team", sync="broken"}', values: 1x90}
  - {series: 'nave_held_deletions{namespace="team", sync="broken"}', values: 0x90}
  - {series: 'nave_sync_ready{namespace="team", sync="going"}', values: 0x90}
  - {series: 'nave_sync_deleting_seconds{namespace="team", sync="going"}', values: 0+60x90}
  - {series: 'nave_terminating_objects{namespace="team", sync="going"}', values: 1x90}
  - {series: 'nave_terminating_objects{namespace="team", sync="pruning"}', values: 1x90}
  - {series: 'nave_terminating_objects{namespace="team", sync="brief"}', values: 1x20 0x70}
  promql_expr_test:
  - {eval_time: 14m, expr: *firing, exp_samples: []}
  - eval_time: 29m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveDeletionHeld", severity="warning", namespace="team", sync="held"}'}
    - {value: 1, labels: '{alertname="NaveSyncStalled", severity="warning", namespace="team", sync="broken"}'}
  - eval_time: 90m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveDeletionHeld", severity="warning", namespace="team", sync="held"}'}
    - {value: 1, labels: '{alertname="NaveSyncStalled", severity="warning", namespace="team", sync="broken"}'}
    - {value: 1, labels: '{alertname="NaveSyncDeletionStuck", severity="warning", namespace="team", sync="going"}'}
    - {value: 1, labels: '{alertname="NaveObjectsStuckTerminating", severity="warning", namespace="team", sync="pruning"}'}

- name: a Sync that is not ready warns, unless it lacks only suspended or unreachable clusters
  interval: 1m
  input_series:
  - *up
  - *leader
  - {series: 'nave_sync_ready{namespace="team", sync="paused"}', values: 0x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="paused", state="total"}', values: 2x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="paused", state="ready"}', values: 1x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="paused", state="suspended"}', values: 1x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="paused", state="failed"}', values: 0x60}
  - {series: 'nave_sync_ready{namespace="team", sync="slow"}', values: 0x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="slow", state="total"}', values: 3x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="slow", state="ready"}', values: 1x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="slow", state="unreachable"}', values: 1x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="slow", state="failed"}', values: 0x60}
  - {series: 'nave_sync_ready{namespace="team", sync="in-waves"}', values: 0x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="in-waves", state="total"}', values: 3x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="in-waves", state="ready"}', values: 1x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="in-waves", state="waiting"}', values: 2x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="in-waves", state="failed"}', values: 0x60}
  # Its suspended cluster is the ready one.
  - {series: 'nave_sync_ready{namespace="team", sync="failing"}', values: 0x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="failing", state="total"}', values: 2x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="failing", state="ready"}', values: 1x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="failing", state="suspended"}', values: 1x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="failing", state="failed"}', values: 1x60}
  - {series: 'nave_sync_ready{namespace="team", sync="sourceless"}', values: 0x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="sourceless", state="total"}', values: 2x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="sourceless", state="ready"}', values: 2x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="sourceless", state="suspended"}', values: 0x60}
  - {series: 'nave_sync_clusters{namespace="team", sync="sourceless", state="failed"}', values: 0x60}
  promql_expr_test:
  - {eval_time: 59m, expr: *firing, exp_samples: []}
  - eval_time: 60m
    expr: *firing
    exp_samples:
    - {value: 1, labels: '{alertname="NaveSyncNotReady", severity="warning", namespace="team", sync="slow"}'}
    - {value: 1, labels: '{alertname="NaveSyncNotReady", severity="warning", namespace="team", sync="failing"}'}
    - {value: 1, labels: '{alertname="NaveSyncNotReady", severity="warning", namespace="team", sync="sourceless"}'}
