"""The training loop: updates, validations and checkpoints. Every rank of a run executes it."""

import math
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from omegaconf import DictConfig
from tensorboardX import SummaryWriter

from stillhouse.decode.fairseq_engine import FairseqEngine
from stillhouse.runtime.progress import Progress, log
from stillhouse.train.assemble import build_trainer
from stillhouse.train.checkpoints import CheckpointWriter, newest_checkpoint
from stillhouse.train.feed import BatchLoader
from stillhouse.train.ranks import broadcast_value
from stillhouse.train.run import Run
from stillhouse.train.schedule import Schedule
from stillhouse.train.trainer import MicroBatch
from stillhouse.train.validate import GreedyBleu, describe, validation_loss

SAVE_SECONDS = 300
CHART_UPDATES, _CHART_SECONDS = 10, 10  # between points, and between writing them
_CLOCK_UPDATES = 10  # between two looks at a time budget, for which ranks wait for each other


@dataclass
class Position:
    """Counts how far a run is. It is saved with each checkpoint."""

    epoch: int = 1
    steps: int = 0  # taken in this epoch, counting those that fp16 overflow skipped
    seconds: float = 0.0
    updating: float = 0.0  # the part of those seconds that is not validation
    busy: float = 0.0  # processor seconds in updates, which other jobs barely move
    tokens: int = 0
    curve: list[dict[str, float]] = field(default_factory=list)
    losses: list[list[float]] = field(default_factory=list)  # an update, and its training loss


class Loop:
    """Trains one model to the end of its schedule, from its newest checkpoint if it has one."""

    def __init__(self, run: Run, cfg: DictConfig) -> None:
        self.run, self.settings = run, run.training
        self.trainer = build_trainer(run, cfg)
        self.loader, self.weights = BatchLoader(self.trainer), self.trainer.weights
        self.leader = self.trainer.rank == 0
        self.info = describe(run, self.trainer.task.datasets["train"].source_sizes)
        live = run.engine == "fairseq"
        engine = FairseqEngine([self.trainer.model], self.trainer.task) if live else None
        self.bleu = GreedyBleu(run, self.info, engine)
        self.best: dict[str, torch.Tensor] = {}
        self.position, self.schedule = Position(), Schedule(self.settings.updates)
        self._unread: list[torch.Tensor] = []  # the latest updates' figures, still on the device
        if state := newest_checkpoint(run.work):
            self._restore(state)

    @property
    def done(self) -> int:
        """The number of updates so far."""
        return self.trainer.done

    def train(self) -> None:
        """Run the remaining updates, with their validations and checkpoints."""
        if self.leader and self.run.compute.gpu and self.run.translates:
            self.bleu.try_out(self.weights.state_dict(self.weights.average))
        with (
            SummaryWriter(
                str(self.run.board),
                purge_step=self.done + 1,
                flush_secs=_CHART_SECONDS,
                write_to_disk=self.leader,
            ) as board,
            CheckpointWriter(self.run.work) as writer,
            closing(self._updates()) as updates,
        ):
            self._train(updates, board, writer)

    def _train(
        self, updates: Iterator[list[MicroBatch]], board: SummaryWriter, writer: CheckpointWriter
    ) -> None:
        progress, position, schedule = Progress("updates", self.done), self.position, self.schedule
        clock = saved = read = time.monotonic()
        busy = time.process_time()
        for passes in updates:
            self.trainer.model.progress = self.done / (schedule.end or math.inf)
            decay = schedule.weight_decay(self.settings, self.run.starts_trained)
            self.trainer.optimizer.set_weight_decay(decay)
            figures = self.trainer.update(passes, schedule.factor(self.done, self.settings))
            position.steps += 1
            if figures is None:  # fp16 overflowed, and the loss scale is lower now
                continue
            self._unread.append(figures)
            self._fit_time()
            due = self.done % self.settings.validate_every == 0 or schedule.finished(self.done)
            save = self.leader and (due or clock - saved > SAVE_SECONDS)
            if due or save or clock - read > _CHART_SECONDS:
                self._read_figures(board)
                writer.check()
                read = clock
                speed = position.tokens / (position.seconds + time.monotonic() - clock)
                progress.show(self.done, schedule.end, f", {speed:,.0f} tokens/s")
            position.busy += time.process_time() - busy
            position.updating += time.monotonic() - clock
            if due:
                for name, value in self._validate().items():
                    board.add_scalar(f"validation/{name}", value, self.done)
            busy, now = time.process_time(), time.monotonic()
            position.seconds, clock = position.seconds + now - clock, now
            if save:
                self.save(writer)
                saved = now

    def _updates(self) -> Generator[list[MicroBatch], None, None]:
        """Each update's batches, from where the run stands to where its schedule ends."""
        position, schedule = self.position, self.schedule
        while not schedule.finished(self.done):
            epoch = self.loader.epoch(position.epoch)
            if self.settings.epochs and not self.done:
                end = math.ceil(self.settings.epochs * len(epoch))
                schedule.end = min(schedule.end or end, end)
            for passes in self.loader.read(epoch[position.steps :]):
                yield passes
                if schedule.finished(self.done):
                    return
            del epoch  # a large one takes gigabytes, which the next needs
            position.epoch, position.steps = position.epoch + 1, 0

    def _fit_time(self) -> None:
        looks = self.trainer.world == 1 or self.done % _CLOCK_UPDATES == 0
        if self.settings.minutes and not self.schedule.timed and looks:
            seconds = broadcast_value(self.position.seconds, self.trainer.device)
            self.schedule.fit_time(self.done, seconds, self.settings)

    def _read_figures(self, board: SummaryWriter) -> None:
        """Wait for the device, and count, check and chart the updates since the last time."""
        first = self.done - len(self._unread) + 1
        for update, (loss, pieces, norm) in enumerate(torch.stack(self._unread).tolist(), first):
            if not math.isfinite(norm):
                raise FloatingPointError(f"the gradient of update {update:,} is not finite")
            self.position.tokens += round(pieces)
            if update % CHART_UPDATES == 0:
                bits = loss / max(pieces, 1) / math.log(2)
                board.add_scalar("training/loss", bits, update)
                self.position.losses.append([update, bits])
        self._unread.clear()

    def _validate(self) -> dict[str, float]:
        weights = self.weights.state_dict(self.weights.average) if self.leader else {}
        with self.weights.averaged():
            point = {"loss": validation_loss(self.trainer, self.loader)}
            if not math.isfinite(point["loss"]):
                raise FloatingPointError("the validation loss is not finite")
            quality, shown = 2 ** -point["loss"], ""
            if self.run.translates:
                bleu = self.bleu.score(weights) if self.leader else 0.0
                quality = broadcast_value(bleu, self.trainer.device)
                point["bleu"], shown = round(quality, 2), f", BLEU {quality:.1f}"
            if self.run.translates and self.settings.metric == "chrf":
                chrf = self.bleu.rescore("chrf") if self.leader else 0.0
                quality = broadcast_value(chrf, self.trainer.device)
                point["chrf"], shown = round(quality, 2), f"{shown}, chrF {quality:.1f}"
        if self.schedule.record(self.done, point["loss"], quality, self.settings):
            self.best = weights
        when = {"update": self.done, "seconds": round(self.position.seconds, 1)}
        self.position.curve.append(when | point)
        log.info(f"update {self.done:,}: validation loss {point['loss']:.3f}{shown}")
        return point

    def save(self, writer: CheckpointWriter) -> None:
        """Hand the state of training to the checkpoint writer."""
        state = {
            "update": self.done,
            "position": asdict(self.position),
            "schedule": asdict(self.schedule),
            "masters": self.weights.masters,
            "average": self.weights.average,
            "optimizer": self.trainer.optimizer.adamw.state_dict(),
        }
        writer.save(self.done, state, {"best": self.best})

    def _restore(self, state: dict[str, Any]) -> None:
        self.position, self.schedule = Position(**state["position"]), Schedule(**state["schedule"])
        self.weights.restore(state["masters"], state["average"])
        self.best = state["best"]
        self.trainer.optimizer.adamw.load_state_dict(state["optimizer"])
        self.trainer.done = state["update"]
        log.info(f"resuming at update {self.done:,}")
