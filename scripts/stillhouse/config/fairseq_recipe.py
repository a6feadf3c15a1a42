"""A stock fairseq recipe, and what fairseq's parser says of it.

Asking the parser takes seconds, and each job on a cluster reads the config again. So its answers
are kept in the user's cache folder.
"""

import json
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from stillhouse.config.recipe import MAX_PIECES, Settings, Shape, Training
from stillhouse.runtime.digests import file_sha256, json_sha256
from stillhouse.runtime.paths import user_cache
from stillhouse.text.lines import atomic


class Facts(Settings):
    """What a recipe trains, and for how long."""

    model: dict[str, Any]  # the settings that define the model, by fairseq's names
    family: str  # the model's name in fairseq's registry
    stepwise: bool
    beyond_ctranslate2: str | None
    parameters: int  # besides the embeddings
    seed: int | None
    batch_tokens: int
    updates: int | None
    epochs: int | None
    minutes: float | None

    @property
    def teaches_words(self) -> bool:
        """Whether it is a Transformer with one plain output layer, as a word-level teacher is."""
        return self.family == "transformer" and not self.model.get("adaptive_softmax_cutoff")

    @property
    def shape(self) -> Shape:
        """A Stillhouse model of about the same size, by which time and memory are estimated."""

        def size(name: str, usual: int) -> int:
            return value if type(value := self.model.get(name)) is int and value > 0 else usual

        encoder, decoder = size("encoder_layers", 6), size("decoder_layers", 6)
        width = -(-size("encoder_embed_dim", 512) // 8) * 8
        rest = self.parameters - 4 * width**2 * (encoder + 2 * decoder)
        return Shape(
            encoder_layers=encoder,
            decoder_layers=decoder,
            width=width,
            feed_forward=max(8, rest // (2 * width * (encoder + decoder))),
            heads=4,
            parallel=None if self.stepwise else "mask-predict",
        )

    @property
    def training(self) -> Training:
        """Stillhouse's settings for the same batch and budget, for those estimates."""
        budget = self.model_dump(include={"updates", "epochs", "minutes"})
        return Training(batch_tokens=max(MAX_PIECES, self.batch_tokens), **budget)


class Recipe(Settings):
    """The flags of `fairseq-train`, and the settings of the model that it starts from."""

    flags: list[str]
    start: dict[str, Any] = {}

    @property
    def facts(self) -> Facts:
        """What fairseq says of the recipe. One that it cannot train is a `ValueError`."""
        question = [self.flags, self.start]
        return Facts(**_answer(question, lambda parser: parser.inspect(self.flags, self.start)))


def checkpoint_settings(path: Path) -> dict[str, Any]:
    """Read the settings of the model in a fairseq checkpoint."""
    written = path.stat()
    question = [str(path.resolve()), written.st_size, written.st_ctime_ns]
    return _answer(question, lambda parser: parser.checkpoint_settings(path))


def _answer(question: list[Any], ask: Callable[[ModuleType], dict[str, Any]]) -> dict[str, Any]:
    version = file_sha256(Path(__file__).with_name("fairseq_parser.py"))
    file = user_cache() / "fairseq" / f"{json_sha256([version, question])}.json"
    if not file.exists():
        try:
            from stillhouse.config import fairseq_parser
        except ModuleNotFoundError as error:
            raise ValueError(
                f"checking this needs {error.name}; `stillhouse plan` installs it"
            ) from None
        answer = json.dumps(ask(fairseq_parser), default=str)
        file.parent.mkdir(exist_ok=True)
        with atomic(file, concurrent=True) as partial:
            partial.write_text(answer)
    return dict(json.loads(file.read_text()))
