# For `promtool test rules`.
rule_files: [alerts.yml]
tests:
  - name: two nodes report one stuck draft, and a held one is not stuck
    interval: 1m
    input_series:
      - {series: 'pubgate_oldest_open_draft_seconds{instance="a", destination="blog", state="cleared"}', values: 0+60x30}
      - {series: 'pubgate_oldest_open_draft_seconds{instance="b", destination="blog", state="cleared"}', values: 0+60x30}
      - {series: 'pubgate_oldest_open_draft_seconds{instance="a", destination="team", state="held"}', values: 0+60x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: PubgateDraftsAreStuck, exp_alerts: []}
      - eval_time: 20m
        alertname: PubgateDraftsAreStuck
        exp_alerts:
          - exp_labels: {destination: blog, severity: warning}
            exp_annotations: {summary: A draft for blog has been due for over 15 minutes.}

  - name: a quiet gateway has an old seal, which matters only once events wait
    interval: 1m
    input_series:
      - {series: pubgate_last_seal_timestamp_seconds, values: 0+0x30}
      - {series: pubgate_unsealed_events, values: 0+0x15 3+0x15}
    alert_rule_test:
      - {eval_time: 15m, alertname: PubgateTrailIsUnsealed, exp_alerts: []}
      - eval_time: 20m
        alertname: PubgateTrailIsUnsealed
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Audit events have gone unsealed for five minutes.}

  - name: scrapes do not hide that each draft is refused
    interval: 1m
    input_series:
      - {series: 'pubgate_requests_total{door="native", status="503"}', values: 0+1x30}
      - {series: 'pubgate_requests_total{door="monitoring", status="200"}', values: 0+100x30}
    alert_rule_test:
      - eval_time: 15m
        alertname: PubgateRefusesRequests
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Over 5% of requests fail. Check the database's disk."}
