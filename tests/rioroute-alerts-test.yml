# For `promtool test rules`: each example rule fires for the faulty link or switch, and for no other.
rule_files: [../examples/rioroute-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'rioroute_link_up{link="bad"}', values: "1 0+0x20" }
      - { series: 'rioroute_link_up{link="good"}', values: "1x21" }
      - { series: 'rioroute_link_lanes{link="bad"}', values: "4 1x20" }
      - { series: 'rioroute_link_lanes{link="good"}', values: "4x21" }
      - { series: 'rioroute_drops_total{link="bad",direction="sent"}', values: "0+1x21" }
      - { series: 'rioroute_drops_total{link="good",direction="sent"}', values: "7x21" }
      - { series: 'rioroute_errors_total{link="bad",direction="sent"}', values: "0+60x21" }
      - { series: 'rioroute_errors_total{link="good",direction="sent"}', values: "0+1x21" }
      - { series: 'rioroute_packets_total{link="bad",direction="sent"}', values: "0+1000x21" }
      - { series: 'rioroute_packets_total{link="good",direction="sent"}', values: "0+1000x21" }
      - { series: 'rioroute_retries_total{link="bad",direction="received"}', values: "0+200x21" }
      - { series: 'rioroute_retries_total{link="good",direction="received"}', values: "0+50x21" }
      - { series: 'rioroute_switch_unread{switch="bad"}', values: "1x21" }
      - { series: 'rioroute_switch_unread{switch="good"}', values: "0+0x21" }
      - { series: 'rioroute_counters_timestamp_seconds{job="bad"}', values: "0+0x21" }
      - { series: 'rioroute_counters_timestamp_seconds{job="good"}', values: "0+60x21" }
    promql_expr_test:
      - expr: count by (alertname, link, switch, job) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="RapidIOLinkDown",link="bad"}', value: 1 }
          - { labels: '{alertname="RapidIOLinkLostLanes",link="bad"}', value: 1 }
          - { labels: '{alertname="RapidIOPacketsDropped",link="bad"}', value: 1 }
          - { labels: '{alertname="RapidIOLinkErrors",link="bad"}', value: 1 }
          - { labels: '{alertname="RapidIOCongestion",link="bad"}', value: 1 }
          - { labels: '{alertname="RapidIOSwitchUnread",switch="bad"}', value: 1 }
          - { labels: '{alertname="RapidIOCountersStale",job="bad"}', value: 1 }
