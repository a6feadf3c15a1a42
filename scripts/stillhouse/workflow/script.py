"""The one way from a rule into the package."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from stillhouse.cluster.gpus import claimed_gpus
from stillhouse.cluster.resources import compute_from
from stillhouse.store.entries import Store
from stillhouse.workflow.execute import run_job
from stillhouse.workflow.logs import logged
from stillhouse.workflow.run_note import RunNote


def run_rule(snakemake: Any) -> None:
    """Call the rule's stage with the rule's named inputs and its `settings`."""
    job, store = snakemake.params.job
    inputs = {
        name: Path(value) if isinstance(value, str) else list(map(Path, value))
        for name, value in snakemake.input.items()
        if value and name != "config"
    }
    job = replace(job, arguments=job.arguments | snakemake.params.settings | inputs)
    compute = compute_from(snakemake.resources, snakemake.threads)
    gpus, name = snakemake.resources.get("local_gpus", 0), job.folder.name
    with logged(job, Path(snakemake.log[0])), claimed_gpus(gpus):
        note = RunNote.read(name)
        run_job(
            job,
            Store(store),
            compute,
            note.forcing(job.path),
            lambda: note.check_still_wanted(name),
        )
