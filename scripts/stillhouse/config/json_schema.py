"""The config's JSON schema, with which an editor completes and checks a config.

It covers keys, types and ranges. How settings fit together is checked when the config loads.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from stillhouse.config.default_recipe import SYSTEMS
from stillhouse.config.presets import presets, with_preset
from stillhouse.config.recipe import FAIRSEQ_FLAGS
from stillhouse.config.schema import Experiment
from stillhouse.config.sweep import MOST_SYSTEMS

_DATA_FROM = "Another config, beside this one or shipped. All but its systems are added."


class _Generator(GenerateJsonSchema):
    """Describes values as they are written, before the validators expand their short forms."""

    schema_dialect = "http://json-schema.org/draft-07/schema#"  # the one that all editors know

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        full, expand = super().function_before_schema(schema), schema["function"]["function"]
        short = [] if expand is with_preset else list(_short_forms(expand, full))  # type: ignore[arg-type]
        return self.get_union_of_schemas([full, *short])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        described = super().default_schema(schema)
        if isinstance(described.get("default"), dict):  # its own keys state their defaults
            del described["default"]
        return described


def _short_forms(expand: Callable[[Any], Any], full: JsonSchemaValue) -> Iterator[JsonSchemaValue]:
    """Find the short forms that a validator accepts, by giving it one value of each."""

    def expanded(value: object) -> object:
        try:
            return expand(value)
        except ValueError:
            return None

    if expanded("a") == ["a"]:
        yield full["items"]
    if isinstance(expanded("a"), dict):
        yield {"type": "string"}
    if expanded(True) == {}:
        yield {"type": "boolean"}
    if expanded(1) == "1":
        yield {"type": "integer"}


def _allow_sweeps(parts: dict[str, Any]) -> None:
    """Let each setting under `model`, `training` and `fairseq` also be a list of its values."""

    def or_list(setting: JsonSchemaValue) -> JsonSchemaValue:
        notes = {key: value for key, value in setting.items() if key in ("description", "default")}
        one = {key: value for key, value in setting.items() if key not in notes}
        values = {"type": "array", "items": one, "minItems": 1, "maxItems": MOST_SYSTEMS}
        return {"anyOf": [one, values], **notes}

    for settings in (parts["Shape"]["properties"], parts["Training"]["properties"]):
        for name, setting in settings.items():
            if name == "fairseq":
                setting["additionalProperties"] = or_list(setting["additionalProperties"])
            else:
                settings[name] = or_list(setting)
    for form in parts["Trained"]["properties"]["fairseq"]["anyOf"]:
        if "additionalProperties" in form:
            form["additionalProperties"] = or_list(form["additionalProperties"])
    parts["Trained"]["properties"]["model"]["anyOf"][-1] = parts["Shape"]["properties"]["preset"]


def json_schema() -> str:
    """Return the text of `resources/config.schema.json`."""
    schema = Experiment.model_json_schema(schema_generator=_Generator)
    parts = schema["$defs"]

    # A preset fills in `model` and `training`.
    preset = {"enum": list(presets()), "description": "A preset's name."}
    parts["Shape"]["properties"]["preset"] = preset
    parts["Shape"]["required"] = ["preset"]
    parts["Trained"]["required"] = ["data"]
    for key, short in {"model": preset, "training": {"type": "null"}}.items():
        setting = parts["Trained"]["properties"][key]
        setting["anyOf"] = [{"$ref": setting.pop("$ref")}, short]

    flags = "|".join(FAIRSEQ_FLAGS).replace("_", "[-_]")
    parts["Training"]["properties"]["fairseq"]["propertyNames"] = {"pattern": f"^-*({flags})$"}

    _allow_sweeps(parts)

    schema["properties"]["data_from"] = {"type": "string", "description": _DATA_FROM}
    # The default recipe fills in the rest, and whatever one of its systems leaves out.
    del schema["required"]
    schema |= {"if": {"required": ["data_from"]}, "else": {"required": ["name", "pairs"]}}
    changes = {key: value for key, value in parts["Trained"].items() if key != "required"}
    systems = schema["properties"]["systems"]
    either = {"anyOf": [systems["additionalProperties"], changes, {"type": "null"}]}
    systems["properties"] = dict.fromkeys(SYSTEMS, either)
    return json.dumps({"$schema": _Generator.schema_dialect, **schema}, indent=1) + "\n"
