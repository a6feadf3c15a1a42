"""Put a model where users look for it, with its model card."""

import shutil
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from stillhouse.model.folder import read_model_info, size_mb
from stillhouse.runtime.paths import RESOURCES


def publish_model(out: list[Path], model: Path, name: str, sources: dict[str, str]) -> None:
    """Copy the folder, so that it can be moved or changed without touching the store."""
    partial = out[0].with_name(f".partial.{out[0].name}")
    for leftover in (partial, out[0]):
        shutil.rmtree(leftover, ignore_errors=True)
    shutil.copytree(model, partial, ignore=shutil.ignore_patterns(".*"))
    templates = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    template = templates.from_string((RESOURCES / "model-card.md").read_text())
    card = template.render(
        name=name, info=read_model_info(model), size=size_mb(model), sources=sources
    )
    (partial / "README.md").write_text(card, encoding="utf-8")
    partial.rename(out[0])
