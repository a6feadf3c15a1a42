# `snakemake --profile slurm`. Fill in your site's partitions and account.
default-resources:
  slurm_partition: cpu
  gpu_partition: gpu
  # slurm_account: my-project

# The most that one job may ask for. Requests grow with each retry, up to these.
max-threads: 32
resources:
  runtime: 1440 # minutes; longer training queues itself again and resumes
  mem_mb: 240000

executor: slurm
jobs: 200
local-cores: 2
retries: 3
keep-going: true
latency-wait: 60
slurm-requeue: true
slurm-init-seconds-before-status-checks: 10
