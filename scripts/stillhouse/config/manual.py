"""`python -m stillhouse.config.manual` writes the config reference and the JSON schema."""

import json
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from stillhouse.config import cleaning, data, recipe, schema, sources, subwords, systems
from stillhouse.config.json_schema import json_schema
from stillhouse.config.other_names import OTHER_NAMES
from stillhouse.config.presets import presets
from stillhouse.runtime.paths import RESOURCES, ROOT

_OPENING = """# Config reference

A config is YAML 1.2. It is checked as a whole before any job starts, and an unknown key is an
error. A config that you name replaces `config.yaml`; `--config KEY=VALUE` changes single keys.
Relative paths start at the folder where you run. In a name, `{lang}`, `{src}`, `{trg}` and `{pair}`
are filled in. A preset sets many of the defaults under `training`.

An editor with the YAML language server completes and checks a config whose first line is
`# yaml-language-server: $schema=PATH`, where `PATH` leads from the config to
`resources/config.schema.json`. If you know a setting by fairseq's or Marian's name, look it up
[below](#names-in-other-toolkits).

`python -m stillhouse.config.manual` writes this page and that schema.
"""
_FILLED_IN = ("model", "training", "tests", "systems")  # by a preset or the default recipe
_SECTIONS: dict[str, type[BaseModel]] = {
    "Top level": schema.Experiment,
    "Any source": sources.Source,
    "`corpora.NAME`": sources.Corpus,
    "`corpora.NAME.limits`": sources.Limits,
    "`valid` and `tests.NAME`": sources.HeldOut,
    "`clean` and `corpora.NAME.clean`": cleaning.Rules,
    "`clean` only": cleaning.Clean,
    "`clean.language_id`": cleaning.LanguageIdModel,
    "`subwords`": subwords.Subwords,
    "`budget`": schema.Budget,
    "`benchmark`": schema.Benchmark,
    "Any system": systems.System,
    "Decoding": systems.Shipped,
    "`systems.NAME`": systems.Trained,
    "`systems.NAME`, with `weights`": systems.Reused,
    "`systems.NAME`, with `pretrained`": systems.Existing,
    "`finetune`": systems.Tuning,
    "`systems.NAME`, with `translations`": systems.Outside,
    "`data`: real pairs with a weight": data.Weighted,
    "`data`: any synthetic text": data.Synthetic,
    "`data`: back-translation": data.Backtranslate,
    "`data`: forward translation": data.Forward,
    "`data`: distillation": data.Distill,
    "`data`: any unpaired text": data.Unpaired,
    "`data`: denoising": data.Denoise,
    "`noise`": recipe.Noise,
    "`data`: language modelling": data.Predict,
    "`masking`": recipe.Masking,
    "`model`": recipe.Shape,
    "`training`": recipe.Training,
    "`robust`": systems.Robust,
    "`shortlist`": systems.Shortlist,
    "`teacher`": systems.WordTeacher,
    "`language_model`": systems.Fusion,
    "`features`": systems.Features,
    "`embeddings`": systems.Embeddings,
    "`hardware`": systems.Hardware,
}


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return [f"`{value}`" for value in get_args(annotation)]
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _row(name: str, field: FieldInfo) -> str:
    default = "required" if field.is_required() and name not in _FILLED_IN else ""
    if not field.is_required() and not isinstance(field.default, BaseModel | dict | list | None):
        default = "`" + json.dumps(to_jsonable_python(field.default)).strip('"') + "`"
    choices = ", ".join(_choices(field.annotation))
    meaning = f"{field.description}" + f" Choices: {choices}." * bool(choices)
    return f"| `{field.alias or name}` | {default} | {meaning} |"


def _presets() -> list[str]:
    head = "| Preset | Layers | Width | Feed-forward | Tokens an update | Budget |"
    lines = ["## Presets", "", "`resources/presets.yaml` has all their settings.", "", head]
    lines.append("| --- " * 6 + "|")
    for name, preset in presets().items():
        shape, training = recipe.Shape(**preset["model"]), recipe.Training(**preset["training"])
        budget = (
            f"{training.epochs:g} epochs" if training.epochs else f"{training.updates:,} updates"
        )
        sizes = (
            f"{shape.encoder_layers}+{shape.decoder_layers} | {shape.width} | {shape.feed_forward}"
        )
        lines.append(f"| `{name}` | {sizes} | {training.batch_tokens:,} | {budget} |")
    return lines


def _other_names() -> list[str]:
    lines = ["## Names in other toolkits", "", "An error names our key if it meets one of these."]
    lines += ["", "| Key | fairseq | Marian | Elsewhere | Note |", "| --- " * 5 + "|"]
    for *columns, note in OTHER_NAMES:
        cells = [", ".join(f"`{name}`" for name in names.split()) for names in columns]
        lines.append(f"| {' | '.join([*cells, note])} |")
    return lines


def reference() -> str:
    """Return the text of `docs/config.md`."""
    lines = [_OPENING]
    for title, model in _SECTIONS.items():
        parent: Any = model.__base__
        inherited = parent.model_fields.keys() - vars(model)["__annotations__"].keys()
        rows = [_row(*item) for item in model.model_fields.items() if item[0] not in inherited]
        lines += [f"## {title}", "", str(model.__doc__), "", "| Key | Default | Meaning |"]
        lines += ["| --- | --- | --- |", *rows, ""]
    return "\n".join([*lines, *_presets(), "", *_other_names(), ""])


if __name__ == "__main__":
    (ROOT / "docs/config.md").write_text(reference(), encoding="utf-8")
    (RESOURCES / "config.schema.json").write_text(json_schema(), encoding="utf-8")
