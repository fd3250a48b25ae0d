# For `promtool test rules`. A check without exp_alerts expects silence.
rule_files: [../../deploy/helm/mindgate/alerts.yml]

tests:
  - name: a healthy server with careless callers
    interval: 1m
    input_series:
      - {series: 'up{job="mindgate", pod="a"}', values: 1x70}
      - {series: 'up{job="mindgate", pod="b"}', values: 0x70}
      - {series: 'mindgate_replicas_up{model="text_bert"}', values: 1x68 0 1}
      - {series: 'mindgate_requests_total{method="AssessText", status="OK"}', values: 0+1000x70}
      - {series: 'mindgate_requests_total{method="AssessText", status="INVALID_ARGUMENT"}', values: 0+500x70}
      - {series: 'mindgate_requests_total{method="AssessText", status="UNAVAILABLE"}', values: 0+10x70}
      - {series: 'mindgate_requests_total{method="AssessText", status="RESOURCE_EXHAUSTED"}', values: 0+50x70}
      - {series: 'mindgate_request_seconds_bucket{method="AssessText", le="0.25"}', values: 0x70}
      - {series: 'mindgate_request_seconds_bucket{method="AssessText", le="2.5"}', values: 0+1000x70}
      - {series: 'mindgate_request_seconds_bucket{method="AssessText", le="+Inf"}', values: 0+1000x70}
      - {series: mindgate_triton_restarts_total, values: 0 1x69}
      - {series: mindgate_worker_restarts_total, values: 0 1x69}
      - {series: 'mindgate_model_restarts_total{model="text_bert"}', values: 0 1x69}
      - {series: 'mindgate_unread_total{model="text_bert"}', values: 0x66 40x3}
      - {series: 'mindgate_faults{cause="no_worker"}', values: 0x68 1 0}
      - {series: 'mindgate_certificate_expiry_timestamp_seconds{file="tls.crt"}', values: 1300000x70}
      - {series: 'mindgate_refused_versions{model="text_bert"}', values: 0x70}
      # Too few people for their share to mean anything.
      - {series: mindgate_assessments_total, values: 0+0.5x70}
      - {series: 'mindgate_abstentions_total{reason="too_short"}', values: 0+0.5x70}
    alert_rule_test:
      - {eval_time: 69m, alertname: MindgateAbsent}
      - {eval_time: 69m, alertname: MindgateModelDown}
      - {eval_time: 69m, alertname: MindgateGatewayFault}
      - {eval_time: 69m, alertname: MindgateCertificateExpiring}
      - {eval_time: 69m, alertname: MindgateModelRestarted}
      - {eval_time: 69m, alertname: MindgateModelMissed}
      - {eval_time: 69m, alertname: MindgateErrors}
      - {eval_time: 69m, alertname: MindgateOverloaded}
      - {eval_time: 69m, alertname: MindgateSlow}
      - {eval_time: 69m, alertname: MindgateWorkerRestarted}
      - {eval_time: 69m, alertname: MindgateTritonRestarted}
      - {eval_time: 69m, alertname: MindgateVersionRefused}
      - {eval_time: 69m, alertname: MindgateManyAbstentions}

  - name: everything goes wrong
    interval: 1m
    input_series:
      - {series: 'up{job="mindgate"}', values: 0x30}
      - {series: 'mindgate_replicas_up{model="text_bert"}', values: 0x30}
      - {series: 'mindgate_requests_total{method="ScoreDass21", status="OK"}', values: 0+1000x30}
      - {series: 'mindgate_requests_total{method="AssessText", status="OK"}', values: 0+100x30}
      - {series: 'mindgate_requests_total{method="AssessText", status="UNAVAILABLE"}', values: 0+20x30}
      - {series: 'mindgate_requests_total{method="AssessText", status="RESOURCE_EXHAUSTED"}', values: 0+10x30}
      - {series: 'mindgate_request_seconds_bucket{method="ScoreDass21", le="0.25"}', values: 0+950x30}
      - {series: 'mindgate_request_seconds_bucket{method="ScoreDass21", le="2.5"}', values: 0+1000x30}
      - {series: 'mindgate_request_seconds_bucket{method="ScoreDass21", le="+Inf"}', values: 0+1000x30}
      - {series: mindgate_triton_restarts_total, values: 0x24 1x5}
      - {series: mindgate_worker_restarts_total, values: 0x24 1x5}
      - {series: 'mindgate_model_restarts_total{model="text_bert"}', values: 0x24 1x5}
      - {series: 'mindgate_unread_total{model="text_bert"}', values: 0+3x30}
      - {series: 'mindgate_faults{cause="audit_log"}', values: 1x30}
      - {series: 'mindgate_certificate_expiry_timestamp_seconds{file="tls.crt"}', values: 1200000x30}
      - {series: 'mindgate_refused_versions{model="dass21_cnn"}', values: 1x30}
      - {series: mindgate_assessments_total, values: 0+100x30}
      - {series: 'mindgate_abstentions_total{reason="too_short"}', values: 0+20x30}
      - {series: 'mindgate_abstentions_total{reason="not_chinese"}', values: 0+20x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: MindgateAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No gateway can be scraped.}
      - eval_time: 30m
        alertname: MindgateModelDown
        exp_alerts:
          - exp_labels: {severity: critical, model: text_bert}
            exp_annotations: {summary: text_bert answers on no Triton.}
      - eval_time: 30m
        alertname: MindgateGatewayFault
        exp_alerts:
          - exp_labels: {severity: critical, cause: audit_log}
            exp_annotations: {summary: "A gateway cannot answer: audit_log. Its log says more."}
      - eval_time: 30m
        alertname: MindgateCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: warning, file: tls.crt}
            exp_annotations: {summary: The certificate from tls.crt has under 14 days left.}
      - eval_time: 30m
        alertname: MindgateWorkerRestarted
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A gateway worker died or hung, and was replaced."}
      - eval_time: 30m
        alertname: MindgateModelRestarted
        exp_alerts:
          - exp_labels: {severity: warning, model: text_bert}
            exp_annotations: {summary: "text_bert died or hung, and was restarted."}
      - eval_time: 30m
        alertname: MindgateModelMissed
        exp_alerts:
          - exp_labels: {severity: warning, model: text_bert}
            exp_annotations:
              summary: People keep being screened without a model, since text_bert is down or late.
      - eval_time: 30m
        alertname: MindgateErrors
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Over 1% of calls are failing.}
      - eval_time: 30m
        alertname: MindgateOverloaded
        exp_alerts:
          - exp_labels: {severity: warning, method: AssessText}
            exp_annotations: {summary: Over 5% of AssessText calls are refused for want of capacity.}
      - eval_time: 30m
        alertname: MindgateSlow
        exp_alerts:
          - exp_labels: {severity: warning, method: ScoreDass21}
            exp_annotations: {summary: The p99 of ScoreDass21 is high.}
      - eval_time: 30m
        alertname: MindgateTritonRestarted
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The embedded Triton died or hung, and was restarted."}
      - eval_time: 30m
        alertname: MindgateVersionRefused
        exp_alerts:
          - exp_labels: {severity: warning, model: dass21_cnn}
            exp_annotations:
              summary: A version of dass21_cnn does not load or is unfit. The gateway's log says why.
      - eval_time: 30m
        alertname: MindgateManyAbstentions
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over a quarter of people get no estimate. A caller may be sending the wrong text.

  - name: a slow Screen
    interval: 1m
    input_series:
      - {series: 'mindgate_request_seconds_bucket{method="Screen", le="5"}', values: 0+950x30}
      - {series: 'mindgate_request_seconds_bucket{method="Screen", le="10"}', values: 0+1000x30}
      - {series: 'mindgate_request_seconds_bucket{method="Screen", le="+Inf"}', values: 0+1000x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: MindgateSlow
        exp_alerts:
          - exp_labels: {severity: warning, method: Screen}
            exp_annotations: {summary: The p99 of Screen is high.}

  - name: a busy site whose model goes deaf after three hours, while its phrases surge
    interval: 1m
    input_series:
      - {series: mindgate_people_read_total, values: 0+10x300}
      - {series: 'mindgate_people_flagged_total{source="model"}', values: 0+0.5x180 90x120}
      - {series: 'mindgate_people_flagged_total{source="phrase"}', values: 0+0.5x180 93+3x120}
    alert_rule_test:
      - {eval_time: 180m, alertname: MindgateFlagsStopped}
      - {eval_time: 180m, alertname: MindgateFlagsSurged}
      - eval_time: 245m
        alertname: MindgateFlagsStopped
        exp_alerts:
          - exp_labels: {severity: critical, source: model}
            exp_annotations:
              summary: "Flags (source: model) have all but stopped, so people at risk may be missed."
      - eval_time: 245m
        alertname: MindgateFlagsSurged
        exp_alerts:
          - exp_labels: {severity: warning, source: phrase}
            exp_annotations:
              summary: "Flags (source: phrase) are at over three times their usual rate."

  - name: a site whose callers go home, and a new site that has never had a flag
    interval: 1m
    input_series:
      - {series: 'mindgate_people_read_total{namespace="day"}', values: 0+10x180 1800x120}
      - {series: 'mindgate_people_flagged_total{namespace="day", source="model"}', values: 0+1x180 180x120}
      - {series: 'mindgate_people_read_total{namespace="new"}', values: 0+4x300}
      - {series: 'mindgate_people_flagged_total{namespace="new", source="model"}', values: 0x300}
    alert_rule_test:
      - {eval_time: 245m, alertname: MindgateFlagsStopped}
      - eval_time: 300m
        alertname: MindgateFlagsStopped
        exp_alerts:
          - exp_labels: {severity: critical, namespace: new, source: any}
            exp_annotations:
              summary: "Flags (source: any) have all but stopped, so people at risk may be missed."

  - name: drift that lasts, and a staged version that loses one kind of flag and then fails
    interval: 1m
    input_series:
      - {series: 'mindgate_drift{version="1-a", signal="scope", against="fitted"}', values: 0.1 0.6x4 0.2x9 0.6x20}
      - {series: 'mindgate_model_version{model="text_bert", version="2-b", role="staged"}', values: 1x30 stale}
      - {series: 'mindgate_shadow_flags_total{model="text_bert", version="2-b", kind="help_request", change="lost"}', values: 2x14 3x25}
      - {series: 'mindgate_shadow_flags_total{model="text_bert", version="2-b", kind="harm_to_others", change="lost"}', values: 5x40}
      - {series: 'mindgate_shadow_flags_total{model="text_bert", version="2-b", kind="harm_to_others", change="kept"}', values: 95x40}
      - {series: 'mindgate_shadow_failures_total{model="text_bert", version="2-b"}', values: 0x20 8x20}
      # This one was promoted during a comparison.
      - {series: 'mindgate_shadow_failures_total{model="dass21_cnn", version="2-c"}', values: 0x8 8x30}
      - {series: 'mindgate_model_version{model="dass21_cnn", version="2-c", role="staged"}', values: 1x9 stale}
      - {series: 'mindgate_unread_total{model="text_bert_staged"}', values: 0+1x40}
    alert_rule_test:
      - {eval_time: 14m, alertname: MindgateDrift}
      - {eval_time: 14m, alertname: MindgateStagedLosesFlags}
      - {eval_time: 14m, alertname: MindgateStagedFails}
      - {eval_time: 30m, alertname: MindgateModelMissed}
      - eval_time: 30m
        alertname: MindgateDrift
        exp_alerts:
          - exp_labels: {severity: warning, version: 1-a, signal: scope, against: fitted}
            exp_annotations: {summary: The latest interviews are unlike the fitted ones in scope.}
      - eval_time: 30m
        alertname: MindgateStagedLosesFlags
        exp_alerts:
          - exp_labels: {severity: warning, model: text_bert, version: 2-b, kind: help_request}
            exp_annotations:
              summary: Staged version 2-b misses over a tenth of those flagged for help_request.
      - eval_time: 30m
        alertname: MindgateStagedFails
        exp_alerts:
          - exp_labels: {severity: warning, model: text_bert, version: 2-b}
            exp_annotations: {summary: Staged version 2-b has crashed or hung on real input.}
      - {eval_time: 35m, alertname: MindgateStagedLosesFlags}
