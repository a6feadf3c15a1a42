"""The training loop around fairseq's trainer. Every rank of a run executes it."""

import math
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

import stillhouse.plugins  # noqa: F401

# isort: split
import torch
from fairseq.data.iterators import GroupedIterator
from omegaconf import DictConfig
from tensorboardX import SummaryWriter

from stillhouse.progress import Progress, log
from stillhouse.train.assemble import build_trainer
from stillhouse.train.checkpoints import newest_checkpoint, save_checkpoint
from stillhouse.train.run import Run
from stillhouse.train.schedule import Schedule
from stillhouse.train.validate import GreedyBleu, describe, validation_loss
from stillhouse.train.weights import Weights

SAVE_SECONDS = 300
_CHART_UPDATES, _CHART_SECONDS = 10, 10  # between points, and between writing them


@dataclass
class Position:
    """How far a run is."""

    epoch: int = 1
    steps: int = 0  # taken in this epoch, counting those that fp16 overflow skipped
    seconds: float = 0.0
    updating: float = 0.0  # the part of those seconds that is not validation
    busy: float = 0.0  # processor seconds in updates, which other jobs barely move
    tokens: int = 0
    curve: list[dict[str, float]] = field(default_factory=list)


class Loop:
    def __init__(self, run: Run, cfg: DictConfig) -> None:
        self.run, self.settings = run, run.training
        self.trainer, frozen = build_trainer(run, cfg)
        self.passes: int = cfg.optimization.update_freq[0]
        self.leader: bool = self.trainer.is_data_parallel_master
        self.weights = Weights(self.trainer, self.settings.average, frozen)
        self.about = describe(run, self.trainer.task.dataset("train").src_sizes)
        self.bleu = GreedyBleu(run, self.about, self.trainer)
        self.best: dict[str, torch.Tensor] = {}
        self.position, self.schedule = Position(), Schedule(self.settings.updates)
        if state := newest_checkpoint(run.work):
            self._restore(state)

    @property
    def done(self) -> int:
        return int(self.trainer.get_num_updates())

    def train(self) -> None:
        with SummaryWriter(
            str(self.run.board),
            purge_step=self.done + 1,
            flush_secs=_CHART_SECONDS,
            write_to_disk=self.leader,
        ) as board:
            self._train(board)

    def _train(self, board: SummaryWriter) -> None:
        progress, position, schedule = Progress("updates", self.done), self.position, self.schedule
        clock = saved = time.monotonic()
        busy = time.process_time()
        for samples in self._updates():
            self.trainer.optimizer.set_lr(schedule.factor(self.done, self.settings))
            self.trainer.get_model().progress = self.done / (schedule.end or math.inf)
            logged = self.trainer.train_step(samples, raise_oom=True)
            position.steps += 1
            if logged is None:  # fp16 overflowed, and fairseq lowered the loss scale
                continue
            self.weights.step(self.done)
            position.tokens += int(logged["sample_size"])
            if self.done % _CHART_UPDATES == 0:
                board.add_scalar("training/loss", float(logged["loss"]), self.done)
            if self.settings.minutes and not schedule.timed:
                schedule.fit_time(self.done, self._agreed(position.seconds), self.settings)
            due = self.done % self.settings.validate_every == 0 or schedule.finished(self.done)
            position.busy += time.process_time() - busy
            position.updating += time.monotonic() - clock
            if due:
                for name, value in self._validate().items():
                    board.add_scalar(f"validation/{name}", value, self.done)
            busy = time.process_time()
            now = time.monotonic()
            position.seconds, clock = position.seconds + now - clock, now
            if self.leader and (due or now - saved > SAVE_SECONDS):
                self._save()
                saved = now
            speed = position.tokens / position.seconds
            progress.show(self.done, schedule.end, f", {speed:,.0f} tokens/s")

    def _updates(self) -> Iterator[list[Any]]:
        """Each update's batches, from where the run stands to where its schedule ends."""
        position, schedule = self.position, self.schedule
        while not schedule.finished(self.done):
            epoch = self.trainer.get_train_iterator(
                position.epoch, load_dataset=False, disable_iterator_cache=True
            )
            if self.settings.epochs and not self.done:
                end = math.ceil(self.settings.epochs * math.ceil(len(epoch) / self.passes))
                schedule.end = min(schedule.end or end, end)
            skip = position.steps * self.passes
            if skip < len(epoch):
                state = {"version": 2, "epoch": position.epoch, "iterations_in_epoch": skip}
                epoch.load_state_dict(state)
                for samples in GroupedIterator(epoch.next_epoch_itr(), self.passes):
                    yield samples
                    if schedule.finished(self.done):
                        return
            position.epoch, position.steps = position.epoch + 1, 0

    def _validate(self) -> dict[str, float]:
        weights = self.weights.named(self.weights.average) if self.leader else {}
        with self.weights.averaged():
            point = {"loss": validation_loss(self.trainer)}
            if not math.isfinite(point["loss"]):
                raise FloatingPointError("the validation loss is not finite")
            quality, shown = 2 ** -point["loss"], ""
            if self.run.translates:
                quality = self._agreed(self.bleu.score(weights) if self.leader else 0.0)
                point["bleu"], shown = round(quality, 2), f", BLEU {quality:.1f}"
        if self.schedule.record(self.done, point["loss"], quality, self.settings):
            self.best = weights
        when = {"update": self.done, "seconds": round(self.position.seconds, 1)}
        self.position.curve.append(when | point)
        log.info(f"update {self.done:,}: validation loss {point['loss']:.3f}{shown}")
        return point

    def _agreed(self, value: float) -> float:
        """The leader's value, so that all ranks take the same decision."""
        if self.trainer.data_parallel_world_size == 1:
            return value
        shared = torch.tensor(value, dtype=torch.double, device=self.trainer.device)
        torch.distributed.broadcast(shared, 0)
        return shared.item()

    def _save(self) -> None:
        state = {
            "update": self.done,
            "position": asdict(self.position),
            "schedule": asdict(self.schedule),
            "masters": [master.detach() for master in self.weights.masters],
            "average": self.weights.average,
            "best": self.best,
            "optimizer": self.trainer.optimizer.state_dict(),
        }
        save_checkpoint(self.run.work, self.done, state)

    def _restore(self, state: dict[str, Any]) -> None:
        self.position, self.schedule = Position(**state["position"]), Schedule(**state["schedule"])
        self.weights.restore(state["masters"], state["average"])
        self.best = state["best"]
        self.trainer.optimizer.load_state_dict(state["optimizer"])
        self.trainer.set_num_updates(state["update"])
        log.info(f"resuming at update {self.done:,}")
