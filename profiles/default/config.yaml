# Snakemake loads this beside any other profile, and a key here wins.
# A run holds a lock that the system frees, and the store finishes each job in one rename. So a run
# that was killed needs neither `--unlock` nor `--rerun-incomplete`.
nolock: true
rerun-incomplete: true
# The `config` input of each rule tells it when to run again, without Snakemake's records.
rerun-triggers: [mtime]
scheduler: greedy
max-checksum-file-size: 0
quiet: [reason, host]
