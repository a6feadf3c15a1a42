# Snakemake loads this beside any other profile, and a key here wins.
# The store locks each step and finishes it in one rename. So a run that was killed needs neither
# `--unlock` nor `--rerun-incomplete`.
nolock: true
rerun-incomplete: true
# A stored step's path says all that it depends on. The named results follow their params.
rerun-triggers: [mtime, params]
scheduler: greedy
max-checksum-file-size: 0
quiet: [reason, host]
