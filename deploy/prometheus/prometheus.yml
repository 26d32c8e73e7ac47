global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - alerts.yml
  - usage.yml

scrape_configs:
  - job_name: gpuscope
    # Where targets are found in Kubernetes, this keeps the pod and namespace of a GPU's owner over gpuscope's own.
    honor_labels: true
    # Prometheus reads this file again whenever it changes.
    file_sd_configs:
      - files: [targets.yml]
