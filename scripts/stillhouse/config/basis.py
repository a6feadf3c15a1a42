"""What the default recipe chooses from: the size of the cleaned text, and the kind of device."""

from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from stillhouse.config.recipe import Settings
from stillhouse.runtime.digests import json_sha256
from stillhouse.text.lines import atomic

TierName = Literal["small", "medium", "large"]


class Basis(Settings):
    """A run records this, so that its jobs and every later command make the same choices."""

    gpu: bool = False
    pairs: dict[str, int] = {}  # by their two languages; empty while the text is unknown
    monolingual: dict[str, int] = {}  # lines, by language
    measured: bool = False  # or the sizes are guessed from the raw text
    # These two fit the run into its `hours`.
    largest_tier: TierName = "large"
    effort: float = 1  # the share of the tier's updates

    @classmethod
    def read(cls, name: str, pairs: list[str]) -> Self | None:
        """Read what the last run of an experiment recorded for these pairs, if it did."""
        try:
            return cls.model_validate_json(_file(name, pairs).read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValidationError):
            return None

    def write(self, name: str, pairs: list[str]) -> None:
        """Record this as the basis of an experiment with these pairs."""
        file = _file(name, pairs)
        file.parent.mkdir(parents=True, exist_ok=True)
        with atomic(file) as partial:
            partial.write_text(self.model_dump_json(indent=1))

    def __str__(self) -> str:
        sizes = [f"{count:,} {langs} pairs" for langs, count in self.pairs.items()]
        sizes += [f"{count:,} monolingual {lang} lines" for lang, count in self.monolingual.items()]
        text = ("" if self.measured else "about ") + ", ".join(sizes)
        return f"{text if sizes else 'text of unknown size'}, on {'GPUs' if self.gpu else 'CPUs'}"


def _file(name: str, pairs: list[str]) -> Path:
    return Path("results", name, "work", ".recipe", f"{json_sha256(sorted(pairs))[:12]}.json")
