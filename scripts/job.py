"""Every rule's script: hand the rule's job to the package."""

from pathlib import Path

from stillhouse.workflow.job import run_logged
from stillhouse.workflow.resources import compute_from

outputs = [Path(output) for output in snakemake.output]
run_logged(snakemake.params.job, outputs, compute_from(snakemake.resources), Path(snakemake.log[0]))
