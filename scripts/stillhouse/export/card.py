"""Put a model where users look for it, with its model card."""

import shutil
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from stillhouse.model.folder import INFO_FILE, read_model_info, size_mb
from stillhouse.runtime.paths import RESOURCES
from stillhouse.store.entries import Store
from stillhouse.text.lines import atomic

CARD_FILE = "README.md"
ADDED_FILES = (CARD_FILE,)  # what a published folder has beyond the stored model
# One of these, left by an earlier model, would change what the folder means.
_OPTIONAL = "checkpoint.pt checkpoint[0-9]*.pt language_model.pt model.bin vmap.txt casing.txt"


def publish_model(
    out: list[Path],
    model: Path,
    name: str,
    files: list[Path],
    downloads: dict[str, str],
    store: str,
) -> list[Path]:
    """Copy a model's files, write its card, and list them. Other files in the folder stay.

    The card names the user's `files` that went into the model, and the `downloads` by checksum.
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
    card = templates.from_string((RESOURCES / "model-card.md").read_text()).render(
        name=name,
        info=read_model_info(model),
        size=size_mb(model),
        sources=downloads | {checksums.checksum(file): file.name for file in files},
    )
    (folder / CARD_FILE).write_text(card, encoding="utf-8")
    return [folder / each for each in {*names, CARD_FILE}]
