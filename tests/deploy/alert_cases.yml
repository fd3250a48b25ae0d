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
              summary: People keep being screened without text_bert, which is down or late.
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
