"""Put a model where users look for it, with its model card."""

import json
import shutil
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from stillhouse.config.origin import Origin, in_words
from stillhouse.corpus.folder import langs_of, lines_in
from stillhouse.corpus.funnel import read_outcomes
from stillhouse.model.folder import INFO_FILE, read_model_info, size_mb
from stillhouse.runtime.paths import RESOURCES
from stillhouse.store.entries import Store
from stillhouse.subwords.vocabulary import TARGET_MODEL_FILE
from stillhouse.text.lines import atomic

CARD_FILE, ORIGIN_FILE = "README.md", "origin.json"
ADDED_FILES = (CARD_FILE, ORIGIN_FILE)  # what a published folder has beyond the stored model
# One of these, left by an earlier model, would change what the folder means.
_OPTIONAL = "checkpoint.pt checkpoint[0-9]*.pt language_model.pt model.bin vmap.txt casing.txt"


def publish_model(
    out: list[Path],
    model: Path,
    name: str,
    files: list[Path],
    downloads: dict[str, str],
    store: str,
    origin: Origin,
    data: list[list[str]],
    cleaned: list[Path],
    shards: list[tuple[str, int]],
    chosen_for: str | None = None,
) -> list[Path]:
    """Copy a model's files, write its card, and list them. Other files in the folder stay.

    The card names the user's `files` that went into the model, and the `downloads` by checksum.
    `data` describes each member's training texts. `cleaned` has the shards of the corpora behind
    the model, and `shards` the corpus and number of each. `chosen_for` describes the basis of the
    default recipe, if that was used.
    """
    (folder,), checksums = out, Store(Path(store))
    for pattern in (INFO_FILE, *_OPTIONAL.split()):  # without the first, the folder does not load
        for file in folder.glob(pattern):
            file.unlink()
    names = sorted(checksums.checksums(model), key=lambda each: each == INFO_FILE)
    for each in names:
        (folder / each).parent.mkdir(parents=True, exist_ok=True)
        with atomic(folder / each) as partial:
            shutil.copyfile(model / each, partial)
    templates = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    templates.filters["code"] = _code
    card = templates.from_string((RESOURCES / "model-card.md").read_text()).render(
        name=name,
        info=read_model_info(model),
        size=size_mb(model),
        target_subwords=(model / TARGET_MODEL_FILE).exists(),
        origin=origin,
        data=data,
        chosen_for=chosen_for,
        corpora=_sizes(cleaned, shards),
        sources=downloads | {checksums.checksum(file): file.name for file in files},
    )
    (folder / CARD_FILE).write_text(card, encoding="utf-8")
    (folder / ORIGIN_FILE).write_text(json.dumps(origin, indent=1) + "\n")
    return [folder / each for each in {*names, *ADDED_FILES}]


def _sizes(cleaned: list[Path], shards: list[tuple[str, int]]) -> dict[tuple[str, str], list[int]]:
    """Count the lines that cleaning read and kept, for each corpus and its languages."""
    # Monolingual text that was cleaned for several pairs counts once.
    folders = {
        (name, " ".join(langs_of(folder)), shard): folder
        for folder, (name, shard) in zip(cleaned, shards, strict=True)
    }
    sizes: dict[tuple[str, str], list[int]] = {}
    for (name, langs, _), folder in folders.items():
        size = sizes.setdefault((name, langs), [0, 0])
        size[0] += sum(outcome.lines for outcome in read_outcomes(folder))
        size[1] += lines_in(folder)
    return sizes


def _code(value: object) -> str:
    """Write settings as Markdown code that is safe inside a table."""
    return "`" + " ".join(in_words(value).replace("`", "'").replace("|", "\\|").split()) + "`"
