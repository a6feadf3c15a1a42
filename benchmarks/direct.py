"""Run an experiment's jobs one after another in this process, without Snakemake.

`python -m benchmarks.direct CONFIG RULE [gpu]` runs them up to the first job of that rule.
"""

import json
import sys
from contextlib import chdir
from pathlib import Path
from typing import Any

from stillhouse.graph.experiment import experiment_graph
from stillhouse.runtime.hardware import Compute
from stillhouse.store.entries import Store
from stillhouse.workflow.execute import run_job


def build(
    folder: Path, config: dict[str, Any], compute: Compute = Compute(), last: str | None = None
) -> dict[str, Path]:
    """Run the stored jobs, up to the first of rule `last`, and give each rule's latest output."""
    outputs = {}
    with chdir(folder):
        graph = experiment_graph(config)
        for job in (job for job in graph.needed if not job.published):
            one_device = Compute(gpu=compute.gpu and bool(job.hardware))
            run_job(
                job, Store(graph.experiment.store), compute if job.rule == "train" else one_device
            )
            outputs[job.rule] = job.path.resolve()
            if job.rule == last:
                break
    return outputs


if __name__ == "__main__":
    file, rule, *device = sys.argv[1:]
    build(Path(file).parent, json.loads(Path(file).read_text()), Compute(gpu=bool(device)), rule)
