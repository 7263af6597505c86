# Example alerts for a scrape job named `pubgate`. Every node reports the same gauges of the database, hence `max`.
groups:
  - name: pubgate
    rules:
      - alert: PubgateDown
        expr: up{job="pubgate"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}

      - alert: PubgateDatabaseAway
        expr: pubgate_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot reach its database."}

      - alert: PubgateRefusesRequests
        expr: sum(rate(pubgate_requests_total{status=~"5..", door!="monitoring"}[5m])) / sum(rate(pubgate_requests_total{door!="monitoring"}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Over 5% of requests fail. Check the database's disk."}

      - alert: PubgateDraftsAreStuck
        expr: max by (destination) (pubgate_oldest_open_draft_seconds{state=~"received|cleared"}) > 900
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "A draft for {{ $labels.destination }} has been due for over 15 minutes."}

      - alert: PubgateOutcomeUnknown
        expr: max by (destination) (pubgate_open_drafts{state="unknown"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "A person must say whether a draft reached {{ $labels.destination }}."}

      - alert: PubgateDeliveryFailed
        expr: sum by (destination) (increase(pubgate_attempts_total{state=~"failed|mismatch"}[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.destination }} refused or changed a draft."}

      - alert: PubgateReviewIsOverdue
        expr: max by (destination) (pubgate_oldest_open_draft_seconds{state="held"}) > 3 * 86400
        labels: {severity: info}
        annotations: {summary: "A draft for {{ $labels.destination }} has waited for a person for three days."}

      - alert: PubgateDraftBlocked
        expr: sum by (destination) (increase(pubgate_verdicts_total{verdict="block"}[15m])) > 0
        labels: {severity: info}
        annotations: {summary: "A draft for {{ $labels.destination }} was blocked. If it held a secret, rotate that."}

      - alert: PubgateIsStopped
        expr: max(pubgate_stops) > 0
        for: 1h
        labels: {severity: info}
        annotations: {summary: "A stop has been in force for an hour."}

      - alert: PubgateConfigDiffers
        expr: pubgate_config_in_force == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has another config than the one in force, and sends nothing."}

      - alert: PubgateJobFails
        expr: pubgate_job_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The job {{ $labels.task }} keeps failing on {{ $labels.instance }}."}

      - alert: PubgateTrailIsUnsealed
        expr: pubgate_unsealed_events > 0 and time() - pubgate_last_seal_timestamp_seconds > 300
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Audit events have gone unsealed for five minutes."}
