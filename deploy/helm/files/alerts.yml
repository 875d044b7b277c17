# Every replica reports the same figures, hence `max by`.
groups:
  - name: rightsizer
    rules:
      - alert: RightsizerCollectionStale
        # Three hourly collections. Raise it with --collect-every. `for` allows for a long first collection.
        expr: time() - max by (job, source) (rightsizer_collection_last_success_timestamp_seconds) > 3 * 3600
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: rightsizer has no recent collection from {{ $labels.source }}.
          description: Its advice is growing old. The cause is in its log and at /api/v1/diagnostics.

      - alert: RightsizerOOMKillAfterAdoption
        expr: max by (job, cluster, namespace, kind, name, container) (rightsizer_open_troubles{trouble="oom-kills"}) > 0
        labels:
          severity: critical
        annotations:
          summary: >-
            Container {{ $labels.container }} of {{ $labels.namespace }}/{{ $labels.name }} was OOM-killed
            after its memory was cut as advised.
          description: The values to go back to are at /api/v1/outcomes. The alert ends once the values change.

      - alert: RightsizerDown
        # Without it, the alerts above would fall silent with the service.
        expr: absent(rightsizer_store_up == 1)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: No replica of rightsizer is being scraped and has a store that answers.
          description: Check its pods, its Postgres, and the token with which Prometheus scrapes it.
