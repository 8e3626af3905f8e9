# Prometheus alerts on the series that rdmaname.service gives node_exporter. See rdmaname.service(8).
# A boot may wait two minutes for an adapter, so nothing fires sooner than that.
groups:
  - name: rdmaname
    rules:
      - alert: RdmaNamesWrong
        expr: rdmaname_finding{severity="error"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }}: {{ $labels.code }}{{ with $labels.device }} ({{ . }}){{ end }}'
          description: Run 'rdmaname verify' on the node.

      - alert: RdmaNamesWarning
        expr: rdmaname_finding{severity="warning"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }}: {{ $labels.code }}{{ with $labels.device }} ({{ . }}){{ end }}'
          description: Run 'rdmaname verify' on the node.

      - alert: RdmaJobPortDown
        expr: rdmaname_job_port_active == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }}: {{ $labels.device }}:{{ $labels.port }} is not active'
          description: Run 'rdmaname verify --fabric' on the node.

      # A repair early in a boot comes before the first scrape, and is no increase.
      - alert: RdmaNamesRepaired
        expr: |
          increase(rdmaname_repairs_total[1h]) > 0
          or rdmaname_repairs_total > 0 and on (job, instance) time() - node_boot_time_seconds < 3600
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }}: something else renames RDMA devices'
          description: Run 'rdmaname check' on the node.

      # Peers share a job and their hardware. Where no names have a majority, it fires for all.
      - alert: RdmaNamesDifferFromPeers
        expr: |
          rdmaname_layout_info
          and on (job, hardware, names) (
            2 * count by (job, hardware, names) (rdmaname_layout_info)
            <= on (job, hardware) group_left () count by (job, hardware) (rdmaname_layout_info)
          )
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} has the names {{ $labels.names }}, unlike most of its peers'
          description: "'rdmaname compare' shows the difference."

      # A node that answers, and that has RDMA devices or had our series within a day.
      - alert: RdmaNamesUnwatched
        expr: |
          (up == 1)
          and on (job, instance) (node_infiniband_info or max_over_time(rdmaname_settled[1d]))
          unless on (job, instance) rdmaname_settled
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} does not report on its RDMA names'
          description: Run 'systemctl restart rdmaname' on the node, and see its journal.
