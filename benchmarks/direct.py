"""Run an experiment's steps one after another in this process, without Snakemake.

`python -m benchmarks.direct CONFIG RULE [gpu]` runs them up to the first step of that rule.
"""

import json
import sys
from contextlib import chdir
from pathlib import Path
from typing import Any

from stillhouse.config.load import parse_experiment
from stillhouse.runtime.hardware import Compute
from stillhouse.store.entries import Store
from stillhouse.workflow.graph import Graph
from stillhouse.workflow.job import job_for, run_job


def build(
    folder: Path, config: dict[str, Any], compute: Compute = Compute(), last: str | None = None
) -> dict[str, Path]:
    """Run the stored steps, up to the first of rule `last`. Gives each rule's latest output."""
    outputs = {}
    with chdir(folder):
        graph = Graph(parse_experiment(config))
        store = Store(graph.experiment.store)
        for step in (step for step in graph.all_steps if not step.named):
            shared = step.stage == "train"
            own = compute if shared else Compute(gpu=compute.gpu and bool(step.hardware))
            run_job(job_for(step, store), [step.path], own)
            outputs[step.rule] = step.path.absolute()
            if step.rule == last:
                break
    return outputs


if __name__ == "__main__":
    file, rule, *device = sys.argv[1:]
    build(Path(file).parent, json.loads(Path(file).read_text()), Compute(gpu=bool(device)), rule)
