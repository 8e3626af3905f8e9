# For "promtool test rules", beside a copy of the alerts. The lab's suite "prometheus" runs it.
rule_files: [rdmaname-alerts.yml]
evaluation_interval: 1m

tests:
  - name: A finding fires once it has outlasted a boot
    interval: 1m
    input_series:
      - series: rdmaname_finding{instance="a", code="missing", severity="error", device="mlx5_ib3"}
        values: 1x60
      - series: rdmaname_finding{instance="b", code="unsettled", severity="error"}
        values: 1 1 1 stale
      - series: rdmaname_finding{instance="c", code="pending", severity="warning"}
        values: 1x60
    alert_rule_test:
      - {eval_time: 2m, alertname: RdmaNamesWrong}
      - eval_time: 6m
        alertname: RdmaNamesWrong
        exp_alerts:
          - exp_labels: {instance: a, code: missing, severity: critical, device: mlx5_ib3}
            exp_annotations: {summary: 'a: missing (mlx5_ib3)', description: Run 'rdmaname verify' on the node.}
      - eval_time: 31m
        alertname: RdmaNamesWarning
        exp_alerts:
          - exp_labels: {instance: c, code: pending, severity: warning}
            exp_annotations: {summary: 'c: pending', description: Run 'rdmaname verify' on the node.}

  - name: A repair fires, also before the first scrape, and a reboot after an old one does not
    interval: 1m
    input_series:
      - {series: 'rdmaname_repairs_total{instance="a"}', values: 0x5 1x5}
      - {series: 'rdmaname_repairs_total{instance="b"}', values: 3x5 0x5}
      - {series: 'rdmaname_repairs_total{instance="c"}', values: 1x10}
      - {series: 'node_boot_time_seconds{instance="c"}', values: 0x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: RdmaNamesRepaired
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: 'a: something else renames RDMA devices'
              description: &check Run 'rdmaname check' on the node.
          - exp_labels: {instance: c, severity: warning}
            exp_annotations: {summary: 'c: something else renames RDMA devices', description: *check}

  - name: The minority of one hardware fires, and both of a pair that disagrees
    interval: 1m
    input_series:
      - {series: 'rdmaname_layout_info{job="n", instance="a", hardware="big", names="ib0,ib1"}', values: 1x10}
      - {series: 'rdmaname_layout_info{job="n", instance="b", hardware="big", names="ib0,ib1"}', values: 1x10}
      - {series: 'rdmaname_layout_info{job="n", instance="c", hardware="big", names="ib0"}', values: 1x10}
      - {series: 'rdmaname_layout_info{job="n", instance="d", hardware="small", names="ib0"}', values: 1x10}
      - {series: 'rdmaname_layout_info{job="n", instance="e", hardware="pair", names="x"}', values: 1x10}
      - {series: 'rdmaname_layout_info{job="n", instance="f", hardware="pair", names="y"}', values: 1x10}
    alert_rule_test:
      - eval_time: 6m
        alertname: RdmaNamesDifferFromPeers
        exp_alerts:
          - exp_labels: {job: n, instance: c, hardware: big, names: ib0, severity: critical}
            exp_annotations:
              summary: c has the names ib0, unlike most of its peers
              description: &compare "'rdmaname compare' shows the difference."
          - exp_labels: {job: n, instance: e, hardware: pair, names: x, severity: critical}
            exp_annotations: {summary: 'e has the names x, unlike most of its peers', description: *compare}
          - exp_labels: {job: n, instance: f, hardware: pair, names: y, severity: critical}
            exp_annotations: {summary: 'f has the names y, unlike most of its peers', description: *compare}

  - name: Absent series fire, but not for a node that is off or has no RDMA
    interval: 1m
    input_series:
      - {series: 'up{job="n", instance="sound"}', values: 1x20}
      - {series: 'rdmaname_settled{job="n", instance="sound"}', values: 1x20}
      - {series: 'up{job="n", instance="stopped"}', values: 1x20}
      - {series: 'rdmaname_settled{job="n", instance="stopped"}', values: 1 1 stale}
      - {series: 'up{job="n", instance="never"}', values: 1x20}
      - {series: 'node_infiniband_info{job="n", instance="never", device="mlx5_0"}', values: 1x20}
      - {series: 'up{job="n", instance="dark"}', values: 1 1 0x18}
      - {series: 'rdmaname_settled{job="n", instance="dark"}', values: 1 1 stale}
      - {series: 'up{job="n", instance="login"}', values: 1x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: RdmaNamesUnwatched
        exp_alerts:
          - exp_labels: {job: n, instance: stopped, severity: warning}
            exp_annotations:
              summary: stopped does not report on its RDMA names
              description: &restart Run 'systemctl restart rdmaname' on the node, and see its journal.
          - exp_labels: {job: n, instance: never, severity: warning}
            exp_annotations: {summary: never does not report on its RDMA names, description: *restart}

  - name: A port that stays down fires
    interval: 1m
    input_series:
      - {series: 'rdmaname_job_port_active{instance="a", device="ib0", port="1"}', values: 0x10}
      - {series: 'rdmaname_job_port_active{instance="b", device="ib0", port="1"}', values: 0 0 1x8}
    alert_rule_test:
      - eval_time: 6m
        alertname: RdmaJobPortDown
        exp_alerts:
          - exp_labels: {instance: a, device: ib0, port: 1, severity: critical}
            exp_annotations: {summary: 'a: ib0:1 is not active', description: Run 'rdmaname verify --fabric' on the node.}
