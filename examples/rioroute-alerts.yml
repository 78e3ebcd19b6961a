# Alert rules for the metrics of `rioroute counters --prometheus`. docs/counters.md explains them.
groups:
  - name: rioroute
    rules:
      - alert: RapidIOLinkDown
        expr: rioroute_link_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The link {{ $labels.link }} is down or stopped. Run `rioroute status`."

      - alert: RapidIOLinkLostLanes
        expr: rioroute_link_lanes < max_over_time(rioroute_link_lanes[1d])
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "The link {{ $labels.link }} has fallen back to {{ $value }}x."

      - alert: RapidIOPacketsDropped
        expr: increase(rioroute_drops_total[5m]) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.switch }} drops packets at port {{ $labels.port }}."

      - alert: RapidIOLinkErrors
        expr: rate(rioroute_errors_total[5m]) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The link {{ $labels.link }} keeps having errors. Check its cable or connector."

      # A port receives a retry for each packet of its own that the partner has no room for.
      - alert: RapidIOCongestion
        expr: >
          rate(rioroute_retries_total{direction="received"}[5m])
          > ignoring (direction) 0.1 * rate(rioroute_packets_total{direction="sent"}[5m])
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "More than a tenth of what {{ $labels.switch }} sends by port {{ $labels.port }} is retried."

      - alert: RapidIOSwitchUnread
        expr: rioroute_switch_unread == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "The counters of {{ $labels.switch }} cannot be read. Run `rioroute status`."

      - alert: RapidIOCountersStale
        expr: time() - rioroute_counters_timestamp_seconds > 120
        labels: { severity: warning }
        annotations:
          summary: "`rioroute counters` has not written its file for more than two minutes."
