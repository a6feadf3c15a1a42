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
retries: 3
keep-going: true
latency-wait: 60
slurm-requeue: true
# The wait after a job has ended. Each check that finds none ended adds 10 s, up to 180 s.
slurm-init-seconds-before-status-checks: 2
seconds-between-status-checks: 2

# sacct where it has a database, else squeue.
__use_yte__: true
__definitions__:
  - from stillhouse.cluster.slurm import status_command
slurm-status-command: ?status_command()
