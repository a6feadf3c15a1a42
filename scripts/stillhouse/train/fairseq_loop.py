"""Train a stock recipe with `fairseq_cli.train.main`.

The loop, the trainer, the model and the optimiser are fairseq's. Three of the loop's functions are
wrapped, for what a workflow needs besides: checkpoints that survive a kill and keep the patience,
validation BLEU on whole text, and progress.
"""

import logging
import math
import os
import shutil
import time
from argparse import Namespace
from dataclasses import asdict, replace
from typing import Any
from unittest import mock

import stillhouse.plugins  # noqa: F401

# isort: split
import torch
from fairseq import checkpoint_utils, metrics
from omegaconf import DictConfig

from stillhouse.config.fairseq_parser import as_config, parse
from stillhouse.decode.fairseq_engine import FairseqEngine
from stillhouse.errors import UserError
from stillhouse.model.folder import CHECKPOINT_FILE
from stillhouse.model.foreign import most_pieces
from stillhouse.plugins.checkpoint_file import in_float32, model_state
from stillhouse.runtime.hardware import Precision, choose_precision
from stillhouse.runtime.progress import Progress, log
from stillhouse.subwords.vocabulary import MODEL_FILE, copy_dictionaries
from stillhouse.train import checkpoints
from stillhouse.train.fairseq_data import DataBin
from stillhouse.train.loop import CHART_UPDATES, SAVE_SECONDS, Position
from stillhouse.train.ranks import broadcast_value, rank_and_world
from stillhouse.train.record import training_record
from stillhouse.train.run import Run
from stillhouse.train.validate import GreedyBleu, describe

_PARALLEL_ITERATIONS = 10  # as in fairseq-generate


def prepare_data(run: Run) -> None:
    """Write a run's data for fairseq. This comes before its ranks start, as it can take long."""
    assert run.recipe
    DataBin(run).write(parse(run.recipe.flags, run.recipe.start).joined_dictionary)


def train_recipe(run: Run) -> None:
    """Train a stock recipe as one of its ranks. The first rank writes the model."""
    loop = FairseqLoop(run)
    try:
        loop.train()
    except FloatingPointError as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"training diverged ({cause}); lower --lr, or remove --fp16") from None
    except torch.OutOfMemoryError:
        raise UserError(
            "the GPU ran out of memory; lower --max-tokens, and raise --update-freq"
        ) from None
    if loop.leader:
        loop.write_model()


def share_batch(args: Namespace, world: int) -> None:
    """Share a recipe's batch among `world` devices, so that an update stays the same size."""
    wanted = [passes * args.distributed_world_size for passes in args.update_freq]
    args.update_freq = [math.ceil(passes / world) for passes in wanted]
    share = wanted[-1] / (args.update_freq[-1] * world)
    for name in ("max_tokens", "batch_size"):
        if size := getattr(args, name):
            setattr(args, name, max(1, int(size * share)))
    args.distributed_world_size = world


class FairseqLoop:
    """Runs fairseq's training loop, from the newest checkpoint if there is one."""

    def __init__(self, run: Run) -> None:
        from fairseq_cli import train  # it sets up logging, unless a job has done so

        assert run.recipe
        self._cli, self._run, self._data = train, run, DataBin(run)
        self._rank, self._world = rank_and_world()
        self.leader = self._rank == 0
        self._args = parse(run.recipe.flags, run.recipe.start)
        self._picks_by_bleu = self._args.best_checkpoint_metric == "bleu"
        info = describe(run, self._data.train.source_sizes)
        self._cfg = self._config()
        positions = [self._cfg.task.max_source_positions, self._cfg.task.max_target_positions]
        most = min(info.most_pieces, most_pieces(positions))
        self._info = replace(
            info,
            usual_pieces=min(info.usual_pieces, most),
            most_pieces=most,
            iterations=_PARALLEL_ITERATIONS,
        )
        self._position, self._best_score = Position(), -math.inf
        self._best: dict[str, torch.Tensor] = {}

    def train(self) -> None:
        """Run the remaining updates."""
        self._unwrapped = {
            "load_checkpoint": checkpoint_utils.load_checkpoint,
            "validate_and_save": self._cli.validate_and_save,
            "validate": self._cli.validate,
        }
        for counter in (self._cli.should_stop_early, checkpoint_utils.save_checkpoint):
            vars(counter).clear()  # fairseq keeps them on its functions
        logging.getLogger("fairseq.logging.progress_bar").setLevel(log.getEffectiveLevel())
        with (
            mock.patch.object(checkpoint_utils, "load_checkpoint", self._start),
            mock.patch.multiple(
                self._cli, validate_and_save=self._after_update, validate=self._validate
            ),
            checkpoints.CheckpointWriter(self._run.work) as self._writer,
        ):
            self._cli.main(self._cfg)
        if not self._trainer.get_num_updates():
            raise UserError("fairseq stopped before its first update; is --stop-min-lr too high?")
        if self.leader and not self._best:  # it was never validated, so the model is the last one
            self._note_point({})
            self._best = self._weights()

    def _config(self) -> DictConfig:
        run, args, gpu = self._run, self._args, self._run.compute.gpu
        share_batch(args, self._world)
        args.source_lang, args.target_lang = run.source, run.target
        args.seed, args.cpu, args.distributed_rank = run.seed, not gpu, self._rank
        args.device_id = torch.cuda.current_device() if gpu else 0
        args.no_save = args.load_checkpoint_on_all_dp_ranks = True
        args.write_checkpoints_asynchronously = False
        args.skip_invalid_size_inputs_valid_test = True
        args.log_format = "json" if args.log_format == "json" else "simple"
        if self._picks_by_bleu:
            args.best_checkpoint_metric = "loss"  # which `_validate` replaces
        if gpu and args.bf16:
            choose_precision("bf16", gpu)
        if not gpu:
            if args.fp16 or args.bf16 or args.amp:
                log.info("fairseq trains in fp32 on a CPU")
            args.fp16 = args.bf16 = args.amp = False
            args.memory_efficient_fp16 = args.memory_efficient_bf16 = False
            args.ddp_backend, args.num_workers = "legacy_ddp", 0
        cfg = as_config(args)
        cfg.task.data = os.pathsep.join(map(str, self._data.folders))
        cfg.checkpoint.save_dir, cfg.common.tensorboard_logdir = str(run.work), str(run.board)
        return cfg

    def _start(self, cfg: DictConfig, trainer: Any, **options: Any) -> tuple[Any, Any]:
        """Resume from the newest checkpoint that is intact, or else take the starting weights."""
        run, self._trainer = self._run, trainer
        if newest := checkpoints.newest_intact(run.work):
            cfg.restore_file = str(newest)
        elif run.init:
            weights = torch.load(run.init / CHECKPOINT_FILE)["model"]
            trainer.get_model().load_state_dict(weights, model_cfg=trainer.cfg.model)
        extra, epochs = self._unwrapped["load_checkpoint"](cfg, trainer, **options)
        if extra:
            self._position = Position(**extra["position"])
            self._best, self._best_score = extra["best_weights"], extra["best_score"]
            vars(self._cli.should_stop_early).update(extra["patience"])
            log.info(f"resuming at update {trainer.get_num_updates():,}")
        self._bleu = GreedyBleu(run, self._info, FairseqEngine([trainer.get_model()], trainer.task))
        self._progress = Progress("updates", trainer.get_num_updates())
        self._clock = self._saved = time.monotonic()
        self._busy = time.process_time()
        return extra, epochs

    def _after_update(
        self, cfg: DictConfig, trainer: Any, task: Any, epochs: Any, subsets: Any, epoch_ends: bool
    ) -> tuple[list[float | None], bool]:
        """Count an update, let fairseq decide whether to validate and to stop, and save."""
        position, done = self._position, trainer.get_num_updates()
        points = len(position.curve)
        position.busy += time.process_time() - self._busy
        position.updating += time.monotonic() - self._clock
        position.epoch, batch = epochs.epoch, metrics.get_meter("train", "wpb")
        position.tokens += round(float(batch.val or 0)) if batch else 0
        if done % CHART_UPDATES == 0 and (loss := metrics.get_meter("train", "loss")):
            position.losses.append([done, float(loss.val)])
        budget = cfg.optimization
        per_epoch = math.ceil(len(epochs) / budget.update_freq[-1])
        ends = list(filter(None, [budget.max_update, budget.max_epoch * per_epoch]))
        self._progress.show(done, min(ends, default=None))
        scores, stop = self._unwrapped["validate_and_save"](
            cfg, trainer, task, epochs, subsets, epoch_ends
        )
        if epoch_ends and cfg.dataset.disable_validation and self.leader:
            self._note_point({})
        now = time.monotonic()
        position.seconds, self._clock = position.seconds + now - self._clock, now
        due = len(position.curve) > points or now - self._saved > SAVE_SECONDS
        if self.leader and due and not stop:  # after a stop, fairseq would resume and go on
            self._save(epochs)
            self._saved = now
        self._busy = time.process_time()
        return scores, stop

    def _validate(self, cfg: DictConfig, trainer: Any, *arguments: Any) -> list[float]:
        """Add BLEU to fairseq's validation, and keep the weights if they are the best so far."""
        (measured,) = self._unwrapped["validate"](cfg, trainer, *arguments)
        if not math.isfinite(measured):
            raise FloatingPointError("the validation loss is not finite")
        in_bits = (
            math.log2(measured) if cfg.checkpoint.best_checkpoint_metric == "ppl" else measured
        )
        bleu = self._note_point({"loss": in_bits}) if self.leader else 0.0
        bleu = broadcast_value(bleu, trainer.device)
        if (score := bleu if self._picks_by_bleu else -measured) >= self._best_score:
            self._best_score, self._best = score, self._weights()
        return [bleu if self._picks_by_bleu else measured]

    def _note_point(self, point: dict[str, float]) -> float:
        """Score the model as it is, add that to the learning curve, and return the BLEU."""
        position, done = self._position, self._trainer.get_num_updates()
        if position.curve and position.curve[-1]["update"] == done:
            return position.curve[-1]["bleu"]
        bleu = round(self._bleu.score({}), 2)
        when = {"update": done, "seconds": round(position.seconds, 1)}
        position.curve.append(when | point | {"bleu": bleu})
        loss = f"loss {point['loss']:.3f}, " if point else ""
        log.info(f"update {done:,}: validation {loss}BLEU {bleu:.1f}")
        return bleu

    def _weights(self) -> dict[str, torch.Tensor]:
        weights = in_float32(self._trainer.get_model().state_dict())
        for name in weights:
            if name.endswith("._float_tensor"):  # it only notes a type, in uninitialised memory
                weights[name].zero_()
        return weights

    def _save(self, epochs: Any) -> None:
        self._trainer.consolidate_optimizer()
        state = self._trainer.state_dict()
        extra = state.pop("extra_state") | {
            "train_iterator": epochs.state_dict(),
            "position": asdict(self._position),
            "patience": dict(vars(self._cli.should_stop_early)),
            "best_score": self._best_score,
            "best_weights": self._best,
        }
        self._writer.save(self._trainer.get_num_updates(), state, {"extra_state": extra})

    def write_model(self) -> None:
        """Write the best weights as a stock checkpoint, with its dictionaries and its record."""
        run, args, trainer = self._run, self._args, self._trainer
        assert run.recipe
        done = trainer.get_num_updates()
        checkpoints.write(
            run.out / CHECKPOINT_FILE,
            model_state(trainer.cfg, self._best, done, self._position.epoch),
        )
        copy_dictionaries(self._data.folders[0], run.out)
        shutil.copyfile(run.subwords / MODEL_FILE, run.out / MODEL_FILE)
        precision: Precision = "bf16" if args.bf16 else "fp16" if args.fp16 or args.amp else "fp32"
        record = training_record(
            run, trainer.get_model(), self._data.train, self._position, done, precision, self._bleu
        )
        replace(self._info, training=[record]).save(run.out)
