# Prometheus alert rules. They expect the gateways to be scraped as the job "mindgate".
groups:
  - name: mindgate
    rules:
      - alert: MindgateAbsent
        expr: absent(up{job="mindgate"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No gateway can be scraped.

      - alert: MindgateModelDown
        expr: mindgate_replicas_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.model }} answers on no Triton."

      # Such a gateway is sent no calls, so no failing call would show it.
      - alert: MindgateGatewayFault
        expr: mindgate_faults > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A gateway cannot answer: {{ $labels.cause }}. Its log says more."

      - alert: MindgateCertificateExpiring
        expr: mindgate_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The certificate from {{ $labels.file }} has under 14 days left."

      # Bad input and refused callers are not the server's faults, and overload has its own rule.
      - alert: MindgateErrors
        expr: |
          sum by (namespace) (rate(mindgate_requests_total{status=~"INTERNAL|UNKNOWN|UNAVAILABLE|DEADLINE_EXCEEDED"}[5m]))
            / sum by (namespace) (rate(mindgate_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of calls are failing.

      # Screen and ScoreDass21 answer without their model, so these calls do not count as failing.
      - alert: MindgateModelMissed
        expr: sum by (namespace, model) (rate(mindgate_unread_total{model!~".+_staged"}[2m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: People keep being screened without a model, since {{ $labels.model }} is down or late.

      - alert: MindgateOverloaded
        expr: |
          sum by (namespace, method) (rate(mindgate_requests_total{status="RESOURCE_EXHAUSTED"}[5m]))
            / sum by (namespace, method) (rate(mindgate_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of {{ $labels.method }} calls are refused for want of capacity.

      # A Screen may hold an interview, so it has the limit for text.
      - alert: MindgateSlow
        expr: |
          histogram_quantile(0.99, sum by (namespace, method, le) (rate(mindgate_request_seconds_bucket{method="ScoreDass21"}[5m]))) > 0.25
            or histogram_quantile(0.99, sum by (namespace, method, le) (rate(mindgate_request_seconds_bucket{method=~"AssessText|Screen"}[5m]))) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The p99 of {{ $labels.method }} is high.

      - alert: MindgateWorkerRestarted
        expr: increase(mindgate_worker_restarts_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A gateway worker died or hung, and was replaced.

      - alert: MindgateTritonRestarted
        expr: increase(mindgate_triton_restarts_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The embedded Triton died or hung, and was restarted.

      - alert: MindgateModelRestarted
        expr: increase(mindgate_model_restarts_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} died or hung, and was restarted."

      - alert: MindgateVersionRefused
        expr: mindgate_refused_versions > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A version of {{ $labels.model }} does not load or is unfit. The gateway's log says why.

      - alert: MindgateManyAbstentions
        expr: |
          sum by (namespace) (increase(mindgate_abstentions_total[1h]))
            / (sum by (namespace) (increase(mindgate_assessments_total[1h])) > 50) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of people get no estimate. A caller may be sending the wrong text.

      # Among 200 people, chance alone seldom gives more than 0.12.
      - alert: MindgateDrift
        expr: max by (namespace, version, signal, against) (mindgate_drift) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The latest interviews are unlike the {{ $labels.against }} ones in {{ $labels.signal }}."

      # A busy site finds out within the hour, and a quiet one within a day. The last clause needs no
      # history, so it holds for a new site, and for a fault that has lasted a week.
      - alert: MindgateFlagsStopped
        expr: |
          max by (namespace, source) (mindgate:people_flagged:seen < (mindgate:people_flagged:expected >= 15) / 5)
            or label_replace(
              sum by (namespace) (mindgate:people_flagged:seen{window="1d"}) == 0
                and sum by (namespace) (increase(mindgate_people_read_total[1d])) >= 1000,
              "source", "any", "", "")
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Flags (source: {{ $labels.source }}) have all but stopped, so people at risk may be missed."

      - alert: MindgateFlagsSurged
        expr: max by (namespace, source) (mindgate:people_flagged:seen > 3 * mindgate:people_flagged:expected + 15)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Flags (source: {{ $labels.source }}) are at over three times their usual rate."

      # These counts start when a version is staged, so they need no window.
      - alert: MindgateStagedLosesFlags
        expr: |
          (sum by (namespace, model, version, kind) (mindgate_shadow_flags_total{change="lost"}) >= 3)
            / sum by (namespace, model, version, kind) (mindgate_shadow_flags_total{change=~"kept|lost"}) > 0.1
            and on (namespace, model, version) mindgate_model_version{role="staged"}
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Staged version {{ $labels.version }} misses over a tenth of those flagged for {{ $labels.kind }}."

      # Promotion can cut a comparison short, so the version must still be staged minutes later.
      - alert: MindgateStagedFails
        expr: |
          sum by (namespace, model, version) (increase(mindgate_shadow_failures_total[1h])) > 0
            and on (namespace, model, version) max_over_time(mindgate_model_version{role="staged"}[3m])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Staged version {{ $labels.version }} has crashed or hung on real input.

  # People with a flag, and how many the week before would lead one to expect among as many people.
  - name: mindgate-flags
    rules:
      - record: mindgate:people_flagged:seen
        expr: sum by (namespace, source) (increase(mindgate_people_flagged_total[1h]))
        labels: {window: 1h}
      - record: mindgate:people_flagged:expected
        expr: |
          sum by (namespace, source) (increase(mindgate_people_flagged_total[7d] offset 1h))
            / on (namespace) group_left () (sum by (namespace) (increase(mindgate_people_read_total[7d] offset 1h)) >= 200)
            * on (namespace) group_left () sum by (namespace) (increase(mindgate_people_read_total[1h]))
        labels: {window: 1h}
      - record: mindgate:people_flagged:seen
        expr: sum by (namespace, source) (increase(mindgate_people_flagged_total[1d]))
        labels: {window: 1d}
      - record: mindgate:people_flagged:expected
        expr: |
          sum by (namespace, source) (increase(mindgate_people_flagged_total[7d] offset 1d))
            / on (namespace) group_left () (sum by (namespace) (increase(mindgate_people_read_total[7d] offset 1d)) >= 200)
            * on (namespace) group_left () sum by (namespace) (increase(mindgate_people_read_total[1d]))
        labels: {window: 1d}
