# `critical` pages, and `warning` is for working hours. No page comes once for each cluster or Sync.
#
# Gauges about objects come from the leader alone, and pause while it changes. Rules therefore take each replica's last
# value within five minutes and, of two replicas, the healthier one. So an alert keeps its labels and its start.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: nave
spec:
  groups:
  - name: nave.controller
    rules:
    - alert: NaveAbsent
      expr: absent(up{job="nave"} == 1)
      for: 4m
      labels: {severity: critical}
      annotations:
        summary: No replica of Nave can be scraped.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#naveabsent
    # It gives way only once NaveAbsent fires, so replicas that keep restarting cannot slip between the two.
    - alert: NaveNoLeader
      expr: |
        absent(nave_leader{shard=""} == 1)
        unless on () ALERTS{alertname="NaveAbsent", alertstate="firing"}
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: No replica of Nave leads, so no commit is delivered.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navenoleader
    # Longer than the kubelet's longest pause between restarts, which shards may sit out after an outage of the hub.
    - alert: NaveShardNotRunning
      expr: max by (shard) (last_over_time(nave_shard_running[5m])) == 0
      for: 10m
      labels: {severity: critical}
      annotations:
        summary: The shard {{ $labels.shard }} is not running, so its clusters get nothing.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#naveshardnotrunning
    - record: shard:nave_leader_changes:max
      expr: max by (shard) (nave_leader_changes_total)
    # Not increase(): a restarted replica's count comes back at the Lease's, which would look like that many changes.
    - alert: NaveLeaderChangingOften
      expr: changes(shard:nave_leader_changes:max[1h]) >= 5
      labels: {severity: warning}
      annotations:
        summary: The leader{{ with $labels.shard }} of the shard {{ . }}{{ end }} changed {{ $value }} times in an hour.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#naveleaderchangingoften
    # A standby's queues are full, and meant to be.
    - record: shard_controller:workqueue_depth:sum
      expr: |
        sum by (shard, controller) (workqueue_depth{job="nave"} * on (job, instance) group_left (shard) (nave_leader == 1))
    - alert: NaveQueueBacklog
      expr: last_over_time(shard_controller:workqueue_depth:sum[5m]) > 50
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: The queue {{ $labels.controller }}{{ with $labels.shard }} of the shard {{ . }}{{ end }} is not draining.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navequeuebacklog

  - name: nave.objective
    rules:
    - record: job:nave_operation_failures:ratio_rate5m
      expr: |
        sum(rate(nave_operations_total{result="failure"}[5m]))
        / sum(rate(nave_operations_total{result=~"success|failure"}[5m]))
    - record: job:nave_operation_failures:ratio_rate30m
      expr: |
        sum(rate(nave_operations_total{result="failure"}[30m]))
        / sum(rate(nave_operations_total{result=~"success|failure"}[30m]))
    - record: job:nave_operation_failures:ratio_rate1h
      expr: |
        sum(rate(nave_operations_total{result="failure"}[1h]))
        / sum(rate(nave_operations_total{result=~"success|failure"}[1h]))
    - record: job:nave_operation_failures:ratio_rate6h
      expr: |
        sum(rate(nave_operations_total{result="failure"}[6h]))
        / sum(rate(nave_operations_total{result=~"success|failure"}[6h]))
    - record: job:nave_operation_failures:ratio_rate3d
      expr: |
        sum(rate(nave_operations_total{result="failure"}[3d]))
        / sum(rate(nave_operations_total{result=~"success|failure"}[3d]))
    # 2% of a 30-day budget in an hour, or 5% in six. The short window ends the alert once the failures have ended.
    # The count keeps a quiet hub, where one burst of retries is a large share, from paging.
    - alert: NaveErrorBudgetBurningFast
      expr: |
        (
          job:nave_operation_failures:ratio_rate1h > 14.4 * 0.01
          and job:nave_operation_failures:ratio_rate5m > 14.4 * 0.01
          and sum(increase(nave_operations_total{result="failure"}[1h])) >= 20
        ) or (
          job:nave_operation_failures:ratio_rate6h > 6 * 0.01
          and job:nave_operation_failures:ratio_rate30m > 6 * 0.01
          and sum(increase(nave_operations_total{result="failure"}[6h])) >= 60
        )
      for: 2m
      labels: {severity: critical}
      annotations:
        summary: "{{ $value | humanizePercentage }} of Nave's operations fail; the objective allows 1%."
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#naveerrorbudgetburningfast
    - alert: NaveErrorBudgetBurningSlowly
      expr: |
        job:nave_operation_failures:ratio_rate3d > 0.01
        and job:nave_operation_failures:ratio_rate6h > 0.01
        and sum(increase(nave_operations_total{result="failure"}[3d])) >= 100
      for: 1h
      labels: {severity: warning}
      annotations:
        summary: "{{ $value | humanizePercentage }} of Nave's operations failed in three days; the objective allows 1%."
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#naveerrorbudgetburningslowly
    # Synced, not Ready: how long workloads take to start is not Nave's doing.
    - alert: NaveConvergenceSlow
      expr: |
        histogram_quantile(0.9, sum by (le) (rate(nave_convergence_seconds_bucket{condition="Synced", rollout!="true"}[1h]))) > 300
        and sum(increase(nave_convergence_seconds_count{condition="Synced", rollout!="true"}[1h])) >= 5
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: More than one release in ten takes over five minutes to be applied everywhere.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#naveconvergenceslow

  - name: nave.clusters
    rules:
    - record: cluster:nave_cluster_reachable:last
      expr: max by (cluster) (last_over_time(nave_cluster_reachable[5m]))
    # Longer than a last value is kept, so that the last scrape of a dying hub cannot page.
    - alert: NaveMostClustersUnreachable
      expr: |
        count(cluster:nave_cluster_reachable:last == 0) >= 2
        and avg(cluster:nave_cluster_reachable:last) < 0.5
      for: 7m
      labels: {severity: critical}
      annotations:
        summary: Nave cannot reach {{ $value }} clusters, which is most of the fleet.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navemostclustersunreachable
    - alert: NaveClusterUnreachable
      expr: |
        cluster:nave_cluster_reachable:last == 0
        unless on () ALERTS{alertname="NaveMostClustersUnreachable", alertstate="firing"}
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: Nave cannot reach the cluster {{ $labels.cluster }}.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#naveclusterunreachable
    - alert: NaveClusterThrottling
      expr: |
        sum by (cluster) (rate(nave_spoke_responses_total{code="429"}[10m]))
        / sum by (cluster) (rate(nave_spoke_responses_total[10m])) > 0.05
        unless on (cluster) cluster:nave_cluster_reachable:last == 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: The cluster {{ $labels.cluster }} throttles {{ $value | humanizePercentage }} of Nave's requests.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#naveclusterthrottling
    - alert: NaveClusterRefusing
      expr: |
        sum by (cluster) (rate(nave_spoke_responses_total{code=~"401|403|5xx"}[10m]))
        / sum by (cluster) (rate(nave_spoke_responses_total[10m])) > 0.1
        unless on (cluster) cluster:nave_cluster_reachable:last == 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: The cluster {{ $labels.cluster }} refuses {{ $value | humanizePercentage }} of Nave's requests.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#naveclusterrefusing
    # A fight settles at one repair in five minutes, so it shows in how long repairs go on, not in how many there are.
    - alert: NaveDriftFight
      expr: sum by (cluster) (increase(nave_drift_repaired_total[20m])) >= 2
      for: 45m
      labels: {severity: warning}
      annotations:
        summary: Something on the cluster {{ $labels.cluster }} keeps undoing what Nave applies.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navedriftfight
    - record: cluster:nave_token_renewal_failing:last
      expr: min by (cluster) (last_over_time(nave_token_renewal_failing[5m]))
    - alert: NaveTokenRenewalFailing
      expr: |
        cluster:nave_token_renewal_failing:last == 1
        unless on (cluster) cluster:nave_cluster_reachable:last == 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Nave cannot renew its token for the cluster {{ $labels.cluster }}.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navetokenrenewalfailing
    # A token that Nave is renewing is left out, however short its life.
    - record: credential:nave_credential_remaining_seconds:last
      expr: |
        max by (kind, namespace, name, credential) (last_over_time(nave_credential_expiry_timestamp_seconds[5m])) - time()
        unless on (kind, name, credential) (
          last_over_time(nave_credential_expiry_timestamp_seconds{kind="SpokeCluster", credential="token"}[5m])
          and on (name) label_replace(
            cluster:nave_token_renewal_failing:last == 0 and on (cluster) cluster:nave_cluster_reachable:last == 1,
            "name", "$1", "cluster", "(.+)"
          )
        )
    # EKS grants a day, so there a short outage leaves less than that. What counts is the share of the granted life.
    - record: credential:nave_token_remaining:ratio
      expr: |
        credential:nave_credential_remaining_seconds:last{kind="SpokeCluster", credential="token"}
        / on (name) group_left () label_replace(max by (cluster) (last_over_time(nave_token_life_seconds[5m])), "name", "$1", "cluster", "(.+)")
    - alert: NaveCredentialExpiring
      expr: credential:nave_credential_remaining_seconds:last < 14 * 86400 unless credential:nave_token_remaining:ratio > 0.5
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: The {{ $labels.credential }} of {{ $labels.kind }} {{ $labels.name }} has less than 14 days left.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navecredentialexpiring
    # One page for all, as clusters that joined together expire together.
    - alert: NaveCredentialsExpireToday
      expr: count(0 < credential:nave_credential_remaining_seconds:last < 86400 unless credential:nave_token_remaining:ratio > 0.25)
      for: 15m
      labels: {severity: critical}
      annotations:
        summary: Within a day, {{ $value }} of Nave's credentials will expire.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navecredentialsexpiretoday

  - name: nave.syncs
    rules:
    - alert: NaveSourceNotReady
      expr: max by (namespace, source) (last_over_time(nave_source_ready[5m])) == 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: The source {{ $labels.namespace }}/{{ $labels.source }} cannot be fetched.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navesourcenotready
    - alert: NaveSyncSetNotReady
      expr: max by (namespace, set) (last_over_time(nave_set_ready[5m])) == 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: The SyncSet {{ $labels.namespace }}/{{ $labels.set }} lacks some of its Syncs, or cannot list its items.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navesyncsetnotready
    - alert: NaveNotifierNotReady
      expr: max by (namespace, notifier) (last_over_time(nave_notifier_ready[5m])) == 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: The Notifier {{ $labels.namespace }}/{{ $labels.notifier }} cannot send its messages.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navenotifiernotready
    - record: sync:nave_held_deletions:last
      expr: min by (namespace, sync) (last_over_time(nave_held_deletions[5m]))
    - alert: NaveDeletionHeld
      expr: sync:nave_held_deletions:last > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: The Sync {{ $labels.namespace }}/{{ $labels.sync }} waits for approval to delete.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navedeletionheld
    - record: sync:nave_sync_stalled:last
      expr: min by (namespace, sync) (last_over_time(nave_sync_stalled[5m]))
    - alert: NaveSyncStalled
      expr: sync:nave_sync_stalled:last == 1 unless sync:nave_held_deletions:last > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: The Sync {{ $labels.namespace }}/{{ $labels.sync }} cannot go on until somebody changes something.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navesyncstalled
    - record: sync:nave_sync_deleting_seconds:last
      expr: max by (namespace, sync) (last_over_time(nave_sync_deleting_seconds[5m]))
    - alert: NaveSyncDeletionStuck
      expr: sync:nave_sync_deleting_seconds:last > 1800
      labels: {severity: warning}
      annotations:
        summary: The Sync {{ $labels.namespace }}/{{ $labels.sync }} was deleted over 30 minutes ago, and is still there.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navesyncdeletionstuck
    - alert: NaveObjectsStuckTerminating
      expr: |
        min by (namespace, sync) (last_over_time(nave_terminating_objects[5m])) > 0
        unless sync:nave_sync_deleting_seconds:last
      for: 30m
      labels: {severity: warning}
      annotations:
        summary: Objects of the Sync {{ $labels.namespace }}/{{ $labels.sync }} wait for finalizers.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#naveobjectsstuckterminating
    - record: sync_state:nave_sync_clusters:last
      expr: max by (namespace, sync, state) (last_over_time(nave_sync_clusters[5m]))
    # Not while it lacks only unreachable or suspended clusters: one dead cluster would set off every Sync.
    # Nor while clusters wait their turn: a failure before them stalls this Sync or its dependency.
    - alert: NaveSyncNotReady
      expr: |
        max by (namespace, sync) (last_over_time(nave_sync_ready[5m])) == 0
        unless sync:nave_sync_stalled:last == 1
        unless sync:nave_sync_deleting_seconds:last
        unless (
          sum by (namespace, sync) (sync_state:nave_sync_clusters:last{state=~"ready|unreachable|suspended|waiting"})
            >= sum by (namespace, sync) (sync_state:nave_sync_clusters:last{state="total"})
          and on (namespace, sync) sync_state:nave_sync_clusters:last{state=~"unreachable|suspended|waiting"} > 0
          and on (namespace, sync) sync_state:nave_sync_clusters:last{state="failed"} == 0
        )
      for: 1h
      labels: {severity: warning}
      annotations:
        summary: The Sync {{ $labels.namespace }}/{{ $labels.sync }} has not been ready for an hour.
        runbook_url: https://github.com/nave-gitops/nave/blob/main/docs/runbooks.md#navesyncnotready
