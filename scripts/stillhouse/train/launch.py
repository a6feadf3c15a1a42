"""Start a training run: in this process, or through torchrun on each of its nodes."""

import socket
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from stillhouse.config.fairseq_recipe import Recipe
from stillhouse.config.recipe import CorpusUse, Part, Shape, Training
from stillhouse.errors import UserError
from stillhouse.model.folder import read_model_info
from stillhouse.runtime.hardware import Compute, child_environment
from stillhouse.runtime.progress import log
from stillhouse.train.run import ERROR_FILE, Run


class Borrowed(TypedDict, total=False):
    """What a model takes from other models. `Run` explains each."""

    init: Path
    vectors: Path
    teacher: Path
    teacher_weight: float
    language_model: Path
    fusion: Literal["deep", "serial"]
    tune_language_model: bool
    features: Path
    hub_encoder: Path
    imitation: float


def train_model(
    out: Path,
    work: Path,
    compute: Compute,
    board: Path,
    data: list[Path],
    uses: list[CorpusUse],
    valid_text: list[Path],
    valid_ids: list[Path],
    subwords: Path,
    source: str,
    target: str,
    shape: Shape,
    training: Training,
    seed: int,
    directions: list[tuple[str, str]] | None = None,
    augmented: bool = False,
    fertilities: list[Path] | None = None,
    recipe: Recipe | None = None,
    **borrowed: Unpack[Borrowed],
) -> None:
    """Train one model on the binarised corpora in `data`, each used as `uses` says.

    With a `recipe`, fairseq's own loop trains it, and `shape` and `training` are only estimates.
    """
    each = zip_longest(data, uses, fertilities or [])
    run = Run(
        out=out,
        work=work,
        compute=compute,
        board=board,
        parts=[Part(folder=ids, fertilities=counts, **dict(use)) for ids, use, counts in each],
        valid_text=valid_text,
        valid_ids=valid_ids,
        subwords=subwords,
        source=source,
        target=target,
        shape=shape,
        training=training,
        seed=seed,
        directions=directions,
        augmented=augmented,
        recipe=recipe,
        **borrowed,
    )
    if recipe:
        from stillhouse.train.fairseq_loop import prepare_data

        prepare_data(run)
    if compute.nodes * compute.processes == 1:
        from stillhouse.train.worker import train_here

        train_here(run)
    else:
        _train_distributed(run)


def launch_command(compute: Compute, meeting: str, run_file: Path) -> list[str]:
    """Give the command for one torchrun on each node, which starts a worker for each device."""
    command = [sys.executable, "-m", "torch.distributed.run", f"--nnodes={compute.nodes}"]
    command += [f"--nproc-per-node={compute.processes}", "--rdzv-backend=c10d"]
    command += [f"--rdzv-endpoint={meeting}", "-m", "stillhouse.train.worker", str(run_file)]
    if compute.nodes == 1:
        return command
    # Snakemake clears Slurm's variables, so srun is told the layout again.
    layout = [f"--nodes={compute.nodes}", f"--ntasks={compute.nodes}", "--ntasks-per-node=1"]
    # With no count of cores and no binding, each task has all that the job got on its node.
    return ["srun", *layout, "--cpu-bind=none", "--kill-on-bad-exit=1", *command]


def _train_distributed(run: Run) -> None:
    run_file, error_file = run.work / "run.json", run.work / ERROR_FILE
    run_file.write_text(run.model_dump_json())
    error_file.unlink(missing_ok=True)
    host = socket.gethostname() if run.compute.nodes > 1 else "localhost"
    with socket.create_server((host, 0)) as free:
        meeting = f"{host}:{free.getsockname()[1]}"
    command = launch_command(run.compute, meeting, run_file)
    environment = child_environment()
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as workers:
        for line in workers.stderr or []:
            log.info(line.rstrip())
    if error_file.exists():
        raise UserError(error_file.read_text())
    if workers.returncode and not _is_written(run.out):
        raise UserError("a training rank died")


def _is_written(model: Path) -> bool:
    """Say whether the model is whole. Its description is written last."""
    try:
        read_model_info(model)
    except UserError:
        return False
    return True
