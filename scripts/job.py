"""Every rule's script: hand the rule's job to the package."""

from pathlib import Path

from stillhouse.cluster.gpus import own_gpus
from stillhouse.cluster.resources import compute_from
from stillhouse.workflow.job import run_logged

outputs = [Path(output) for output in snakemake.output]
compute = compute_from(snakemake.resources)
with own_gpus(snakemake.resources.get("local_gpus", 0)):
    run_logged(snakemake.params.job, outputs, compute, Path(snakemake.log[0]))
