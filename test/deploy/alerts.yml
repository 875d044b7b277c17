# For `promtool test rules`. Its clock starts at 0, so a success at time 1 is as old as the test.
rule_files: [../../deploy/helm/files/alerts.yml]
tests:
  - name: a stale source alerts once for two replicas, and a fresh one does not
    interval: 1m
    input_series:
      - { series: 'rightsizer_collection_last_success_timestamp_seconds{source="eu",instance="a"}', values: 1x300 }
      - { series: 'rightsizer_collection_last_success_timestamp_seconds{source="eu",instance="b"}', values: 1x300 }
      - { series: 'rightsizer_collection_last_success_timestamp_seconds{source="us",instance="a"}', values: 0+60x300 }
    alert_rule_test:
      - { alertname: RightsizerCollectionStale, eval_time: 3h50m }
      - alertname: RightsizerCollectionStale
        eval_time: 4h10m
        exp_alerts:
          - exp_labels: { source: eu, severity: warning }
            exp_annotations:
              summary: rightsizer has no recent collection from eu.
              description: Its advice is growing old. The cause is in its log and at /api/v1/diagnostics.

  - name: an OOM kill after adoption alerts at once and until it is resolved; throttling does not
    interval: 1m
    input_series:
      - series: rightsizer_open_troubles{namespace="shop",name="cart",container="app",trouble="oom-kills"}
        values: _x4 1x10 stale
      - series: rightsizer_open_troubles{namespace="shop",name="search",container="app",trouble="throttling"}
        values: 1x30
    alert_rule_test:
      - { alertname: RightsizerOOMKillAfterAdoption, eval_time: 2m }
      - alertname: RightsizerOOMKillAfterAdoption
        eval_time: 5m
        exp_alerts:
          - exp_labels: { namespace: shop, name: cart, container: app, severity: critical }
            exp_annotations:
              summary: Container app of shop/cart was OOM-killed after its memory was cut as advised.
              description: The values to go back to are at /api/v1/outcomes. The alert ends once the values change.
      - { alertname: RightsizerOOMKillAfterAdoption, eval_time: 20m }

  - name: the service is down only when no replica is left
    interval: 1m
    input_series:
      - { series: 'rightsizer_store_up{instance="a"}', values: 0x90 }
      - { series: 'rightsizer_store_up{instance="b"}', values: 1x40 stale }
    alert_rule_test:
      - { alertname: RightsizerDown, eval_time: 50m }
      - alertname: RightsizerDown
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: No replica of rightsizer is being scraped and has a store that answers.
              description: Check its pods, its Postgres, and the token with which Prometheus scrapes it.
