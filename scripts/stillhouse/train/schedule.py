"""The learning-rate schedule (warm up, hold, cool down to zero) and the weight decay to suit it."""

from dataclasses import dataclass

from stillhouse.config.recipe import Training

_TIMED_SHARE = 0.15  # of a time budget, spent before it becomes a number of updates
_MOST_TIMED_SECONDS = 600
_DECAYS_IN_A_RUN, _LEAST_DECAY, _MOST_DECAY = 3, 0.1, 0.5


@dataclass
class Schedule:
    """Tracks a run against its budget and patience. It is saved with each checkpoint."""

    end: int | None  # the last update, once it is known
    cooldown_from: int | None = None  # set early by stalled validation
    timed: bool = False
    best_loss: float = float("inf")
    best_bleu: float = -1.0
    stalls: int = 0

    def factor(self, done: int, settings: Training) -> float:
        """Return the share of the peak rate for the update after `done` updates."""
        if self.end is None:
            return min(1.0, (done + 1) / (settings.warmup + 1))
        warm = (done + 1) / (min(settings.warmup, self.end // 4) + 1)
        return min(1.0, warm, (self.end - done) / (self.end - self._cooling(self.end, settings)))

    def _cooling(self, end: int, settings: Training) -> float:
        return end * (1 - settings.cooldown) if self.cooldown_from is None else self.cooldown_from

    def weight_decay(self, settings: Training, pretrained: bool) -> float:
        """Return the decay. For `auto`, it makes the weights remember a third of the run.

        They are an average over the last 1 / (rate × decay) updates. Pretrained ones should last.
        """
        if settings.weight_decay != "auto":
            return settings.weight_decay
        if pretrained or self.end is None:
            return _LEAST_DECAY
        return min(max(_DECAYS_IN_A_RUN / (settings.rate * self.end), _LEAST_DECAY), _MOST_DECAY)

    def finished(self, done: int) -> bool:
        """Say whether `done` updates end the run."""
        return self.end is not None and done >= self.end

    def fit_time(self, done: int, seconds: float, settings: Training) -> None:
        """Turn a time budget into updates, once enough of it has passed to know the speed."""
        budget = (settings.minutes or 0) * 60
        if budget and not self.timed and seconds >= min(_TIMED_SHARE * budget, _MOST_TIMED_SECONDS):
            fits = max(done + 1, int(done * budget / seconds))
            self.end, self.timed = min(self.end or fits, fits), True

    def record(self, done: int, loss: float, bleu: float, settings: Training) -> bool:
        """Note a validation and say if it is the best. Spent patience starts the cool-down."""
        best = bleu >= self.best_bleu
        self.stalls = 0 if bleu > self.best_bleu or loss < self.best_loss else self.stalls + 1
        self.best_loss, self.best_bleu = min(loss, self.best_loss), max(bleu, self.best_bleu)
        holding = self.end is None or done < self._cooling(self.end, settings)
        if self.stalls >= settings.patience and holding:
            end = done + max(1, done // 4)
            self.cooldown_from, self.end = done, min(self.end or end, end)
        return best
