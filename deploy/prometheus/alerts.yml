# What is an error and what a warning is decided by gpuscope's health checks, so these alerts agree with
# `gpuscope doctor`, and `serve --ignore ID` silences a finding here too.
groups:
  - name: gpuscope
    rules:
      - alert: GpuExporterDown
        expr: up{job="gpuscope"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: gpuscope on {{ $labels.instance }} cannot be scraped

      - alert: GpuDriverDown
        expr: gpuscope_driver_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The NVIDIA driver of {{ $labels.instance }} does not answer; run gpuscope doctor

      - alert: GpuFailed
        expr: gpuscope_finding{severity="error"} and on (instance) gpuscope_driver_up == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ if $labels.gpu }}GPU {{ $labels.gpu }} of {{ end }}{{ $labels.instance }} has the error {{ $labels.id }};
            run gpuscope doctor

      - alert: GpuHealthUnknown
        expr: gpuscope_health_info{value="unknown"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} fails a reading that its health depends on

      - alert: GpuWarning
        expr: gpuscope_finding{severity="warning"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ if $labels.gpu }}GPU {{ $labels.gpu }} of {{ end }}{{ $labels.instance }} has the warning
            {{ $labels.id }}; run gpuscope doctor

      # It names the Xid, and outlasts a reset. scripts/generate_deploy.py writes the numbers.
      - alert: GpuHardwareXid
        expr: time() - gpuscope_xid_last_timestamp_seconds{xid=~"46|48|54|62|64|74|79|95|109|110|119|120|136|140|143|151|155|156|158"} < 3600
        labels: {severity: critical}
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} reported Xid {{ $labels.xid }}

      # One sample cannot tell a lost link of a bridged pair from one that was never there.
      - alert: GpuNvlinkDown
        expr: gpuscope_nvlinks_active < max_over_time(gpuscope_nvlinks_active[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} has lost an NVLink

      - alert: GpuHeldIdle
        expr: gpuscope_owner_info * on (instance, gpu) group_left () (gpuscope_idle_seconds >= 3600)
        labels: {severity: warning}
        annotations:
          summary: >-
            GPU {{ $labels.gpu }} of {{ $labels.instance }} has been held for {{ $value | humanizeDuration }} with no work
            {{- with $labels.user }}, user {{ . }}{{ end }}
            {{- with $labels.hpc_job }}, job {{ . }}{{ end }}
            {{- with $labels.pod }}, pod {{ $labels.namespace }}/{{ . }}{{ end }}
