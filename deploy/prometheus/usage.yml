# Who used the GPUs, and who wasted them. Each sample is what was used in one minute, so that a sum over time is the
# total. The ten jobs that wasted the most this week:
#   topk(10, sum by (hpc_job, namespace, pod, user) (sum_over_time(gpuscope:idle_gpu_hours:1m[7d])))
groups:
  - name: gpuscope-usage
    # The factors of 60 below depend on it.
    interval: 1m
    rules:
      - record: gpuscope:gpu_hours:1m
        expr: sum by (user, hpc_job, namespace, pod) (gpuscope_owner_share_ratio) / 60

      # Only minutes with no work at all count, so a pause between two steps of a job does not.
      - record: gpuscope:idle_gpu_hours:1m
        expr: >-
          sum by (user, hpc_job, namespace, pod)
          (gpuscope_owner_share_ratio and on (instance, gpu) gpuscope_idle_seconds >= 60) / 60

      # GPUs before Volta have no counter of energy.
      - record: gpuscope:energy_joules:1m
        expr: >-
          sum by (user, hpc_job, namespace, pod) (gpuscope_owner_share_ratio * on (instance, gpu) group_left ()
          (rate(gpuscope_energy_joules_total[2m]) or gpuscope_power_draw_watts)) * 60
