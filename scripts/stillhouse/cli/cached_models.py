"""The language-id model and sentence encoder of the commands, kept in the user's cache folder."""

import os
from collections.abc import Callable
from pathlib import Path

from stillhouse.config.cleaning import DEFAULT_ENCODER, LID_176, LanguageIdModel
from stillhouse.errors import UserError
from stillhouse.runtime.digests import json_sha256
from stillhouse.runtime.paths import user_cache
from stillhouse.store.entries import Store

ENCODER_VARIABLE = "STILLHOUSE_ENCODER"


def _stored(stage: str, name: str, make: Callable[[Path, Path], None]) -> Path:
    store = Store(user_cache())
    entry = store.entry(stage, json_sha256([stage, 1, {"name": name}, {}]))
    store.make(entry, make)
    return entry


def language_id(choice: str | LanguageIdModel = "lid.176") -> Path | None:
    """Give the model that a config would name in this way, or the file of this name."""
    model = LID_176 if choice == "lid.176" else choice
    if isinstance(model, str):
        return None if model in ("none", "train") else Path(model)
    if model.path:
        return Path(model.path).expanduser()

    def make(out: Path, work: Path) -> None:
        from stillhouse.corpus.fetch import fetch, fetch_from_hub

        try:
            if model.hub:
                fetch_from_hub(out, model.hub, model.file)
            else:
                fetch(out, str(model.url), str(model.sha256), work)
        except UserError as error:
            raise UserError(f"{error} Or pass --language-id with a file, or `none`.") from None

    return _stored("fetch", str(choice), make)


def encoder(name: str | None = None) -> Path:
    from stillhouse.embed.encoder import convert_encoder

    name = name or os.environ.get(ENCODER_VARIABLE) or DEFAULT_ENCODER
    folder = Path(name) if Path(name).is_dir() else None
    identity = Store(user_cache()).checksum(folder) if folder else name
    return _stored("encoder", identity, lambda out, _: convert_encoder(out, name, folder))
