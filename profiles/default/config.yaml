# Snakemake loads this beside any other profile, and a key here wins.
# The store locks each step and finishes it in one rename. So a run that was killed needs neither
# `--unlock` nor `--rerun-incomplete`.
nolock: true
rerun-incomplete: true
scheduler: greedy
max-checksum-file-size: 0
quiet: [reason, host]
