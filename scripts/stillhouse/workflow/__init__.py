"""Connect the jobs to Snakemake: look them up, decide which must run, and run one."""
