"""Start a training run: in this process, or through torchrun on each of its nodes."""

import socket
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path
from typing import Any

from stillhouse.config.recipe import Part
from stillhouse.errors import UserError
from stillhouse.model.folder import read_model_info
from stillhouse.runtime.hardware import Compute, child_environment
from stillhouse.runtime.progress import log
from stillhouse.train.run import ERROR_FILE, Run


def train_model(
    out: Path,
    work: Path,
    compute: Compute,
    board: Path,
    data: list[Path],
    draws: list[dict[str, Any]],
    fertilities: list[Path] | None = None,
    **settings: Any,
) -> None:
    """Train one model. `draws` has the rest of each corpus's part, and `settings` of the run."""
    each = zip_longest(data, draws, fertilities or [])
    parts = [Part.model_validate({"folder": f, "fertilities": n, **draw}) for f, draw, n in each]
    run = Run(out=out, work=work, compute=compute, board=board, parts=parts, **settings)
    if compute.nodes * compute.processes == 1:
        from stillhouse.train.worker import train_here

        train_here(run)
    else:
        _train_distributed(run)


def launch_command(compute: Compute, meeting: str, run_file: Path) -> list[str]:
    """One torchrun on each node, which starts a worker for each of its devices."""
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
    """Whether the model is whole, even if a rank then failed. Its description is written last."""
    try:
        read_model_info(model)
    except UserError:
        return False
    return True
