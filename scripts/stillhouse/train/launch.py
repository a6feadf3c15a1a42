"""Start a training run: in this process, or through torchrun on each of its nodes."""

import os
import socket
import subprocess
import sys
from pathlib import Path

from stillhouse.config.recipe import Part, Shape, Training
from stillhouse.errors import UserError
from stillhouse.hardware import Compute
from stillhouse.model.folder import CHECKPOINT_FILE
from stillhouse.progress import log
from stillhouse.train.run import ERROR_FILE, Run


def train_model(
    out: Path,
    work: Path,
    data: list[Path],
    draws: list[dict[str, float | bool | None]],
    valid_text: Path,
    valid_ids: Path,
    subwords: Path,
    source: str,
    target: str,
    shape: Shape,
    training: Training,
    seed: int,
    compute: Compute,
    init: Path | None = None,
) -> None:
    """Train one model. `draws` has the ratio and tag of each corpus in `data`."""
    run = Run(
        out=out,
        work=work,
        source=source,
        target=target,
        parts=[Part.model_validate({"folder": f, **d}) for f, d in zip(data, draws, strict=True)],
        valid_text=valid_text,
        valid_ids=valid_ids,
        subwords=subwords,
        shape=shape,
        training=training,
        seed=seed,
        compute=compute,
        init=init / CHECKPOINT_FILE if init else None,
    )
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
    cores = f"--cpus-per-task={compute.threads * compute.processes}"
    return ["srun", *layout, cores, "--kill-on-bad-exit=1", *command]


def _train_distributed(run: Run) -> None:
    run_file, error_file = run.work / "run.json", run.work / ERROR_FILE
    run_file.write_text(run.model_dump_json())
    error_file.unlink(missing_ok=True)
    host = socket.gethostname() if run.compute.nodes > 1 else "localhost"
    with socket.create_server((host, 0)) as free:
        meeting = f"{host}:{free.getsockname()[1]}"
    command = launch_command(run.compute, meeting, run_file)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as workers:
        for line in workers.stderr or []:
            log.info(line.rstrip())
    if workers.returncode:
        raise UserError(error_file.read_text() if error_file.exists() else "a training rank died")
