"""One process of a training run: `python -m stillhouse.train.worker RUN.json` under torchrun."""

import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import stillhouse.plugins  # noqa: F401

# isort: split
import torch

from stillhouse.errors import UserError
from stillhouse.model.folder import CHECKPOINT_FILE, ENCODER_FOLDER
from stillhouse.plugins.checkpoint_file import model_state
from stillhouse.runtime.hardware import (
    Precision,
    choose_precision,
    keep_freed_memory,
    require_gpu,
)
from stillhouse.runtime.locks import locked
from stillhouse.runtime.progress import log, report_to_stderr
from stillhouse.subwords.vocabulary import DICTIONARY_FILE, MODEL_FILE
from stillhouse.train import checkpoints
from stillhouse.train.fairseq_loop import train_recipe
from stillhouse.train.loop import Loop
from stillhouse.train.options import fairseq_config
from stillhouse.train.record import training_record
from stillhouse.train.run import ERROR_FILE, Run


def train_here(run: Run, rank: int = 0, world: int = 1) -> None:
    """Train as one rank in this process. The first rank writes the model."""
    keep_freed_memory()
    torch.set_num_threads(run.compute.threads)
    torch.set_flush_denormal(True)  # tiny probabilities are many times slower to multiply
    if run.compute.gpu:
        require_gpu()
        torch.backends.cuda.matmul.allow_tf32 = True
        torch.backends.cuda.enable_cudnn_sdp(False)  # it builds a plan for each shape
    # A worker can outlive the job that started it, and with it the job's lock.
    with locked(run.work / f"rank{rank}.lock"):
        if run.recipe:
            train_recipe(run)
            return
        loop = _train(run, choose_precision(run.training.precision, run.compute.gpu), world)
        _check_replicas(loop, world)
        if loop.leader:
            _write_model(loop)


def _train(run: Run, precision: Precision, world: int) -> Loop:
    try:
        loop = Loop(run, fairseq_config(run, precision, world))
        loop.train()
    except FloatingPointError as error:
        if precision != "fp16":
            raise UserError(f"training diverged ({error}); lower training.rate") from None
    except torch.OutOfMemoryError:
        remedy = "lower training.device_tokens, which keeps the checkpoints"
        raise UserError(f"the GPU ran out of memory; {remedy}") from None
    else:
        return loop
    log.warning("fp16 keeps overflowing; going on in fp32 from the last checkpoint")
    return _train(run, "fp32", world)


def _check_replicas(loop: Loop, world: int) -> None:
    if world > 1:
        local = torch.cat([master.detach().flatten() for master in loop.weights.masters])
        first = local.clone()
        torch.distributed.broadcast(first, 0)
        if not torch.equal(local, first):
            raise UserError("the ranks ended with different weights; are their devices alike?")
        log.info(f"{world} ranks ended with the same weights as the first")


def _write_model(loop: Loop) -> None:
    """Write the best averaged weights as a checkpoint that fairseq's own tools can load."""
    run = loop.run
    state = model_state(loop.trainer.cfg, loop.best, loop.done, loop.position.epoch)
    checkpoints.write(run.out / CHECKPOINT_FILE, state)
    for name in (MODEL_FILE, DICTIONARY_FILE):
        shutil.copyfile(run.subwords / name, run.out / name)
    if run.hub_encoder and run.needs_features:
        shutil.copytree(
            run.hub_encoder, run.out / ENCODER_FOLDER, ignore=shutil.ignore_patterns(".*")
        )
    trainer, common = loop.trainer, loop.trainer.cfg.common
    precision: Precision = "bf16" if common.bf16 else "fp16" if common.fp16 else "fp32"
    data = trainer.task.datasets["train"]
    record = training_record(
        run, trainer.model, data, loop.position, loop.done, precision, loop.bleu
    )
    replace(loop.info, training=[record]).save(run.out)


def main() -> None:
    """Join the process group that torchrun set up, and train the run in the given file."""
    run = Run.model_validate_json(Path(sys.argv[1]).read_text())
    rank, world = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    report_to_stderr(quiet=rank > 0)
    try:
        if run.compute.gpu:
            require_gpu(run.compute.processes)
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        torch.distributed.init_process_group("nccl" if run.compute.gpu else "gloo")
        train_here(run, rank, world)
        torch.distributed.barrier()  # a rank that left early could have the first one stopped
        torch.distributed.destroy_process_group()
    except UserError as error:
        (run.work / ERROR_FILE).write_text(str(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
