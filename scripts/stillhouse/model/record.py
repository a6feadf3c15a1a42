"""The record of a training run that `model.json` keeps."""

from typing import Any, NotRequired, TypedDict


class DataRecord(TypedDict):
    """Describes one corpus that the run read."""

    pairs: int
    drawn_each_epoch: int
    tagged: bool
    objective: str
    sha256: dict[str, str]  # of each language's ids


class ComputeRecord(TypedDict):
    """Says what the run ran on, and how long it took."""

    device: str
    processes: int
    threads: int
    precision: str
    updates: int
    target_tokens: int
    seconds: float
    update_seconds: NotRequired[float]  # version 0.1 did not record it
    processor_seconds: float


class TrainingRecord(TypedDict):
    """Holds the settings, data, cost and learning curve of one run."""

    model: dict[str, Any]  # `ModelInfo.shape` reads it; a stock model has fairseq's settings
    training: dict[str, Any]  # the config's `training`, as that version had it
    seed: int
    parameters: int
    data: list[DataRecord]
    compute: ComputeRecord
    training_loss: NotRequired[list[list[float]]]  # updates, each with bits for a target piece
    validation: list[dict[str, float]]
    validation_signature: str
    packages: dict[str, str]
