"""Read a config, and check all of it before any job starts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from stillhouse.config.basis import Basis
from stillhouse.config.combinations import check_combinations
from stillhouse.config.cross_checks import check_references, needed_systems
from stillhouse.config.default_recipe import Outline, uses_recipe, with_recipe
from stillhouse.config.hints import explain
from stillhouse.config.schema import Experiment
from stillhouse.config.sweep import Swept, expand_sweeps
from stillhouse.config.values import merged
from stillhouse.config.yaml_file import read_yaml
from stillhouse.errors import UserError
from stillhouse.runtime.paths import RESOURCES

DEFAULT_CONFIG = Path("config.yaml")
M = TypeVar("M", bound=BaseModel)


def read_settings(
    files: Sequence[Path] = (), overrides: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Read config files, of which later ones change earlier ones. The default is `config.yaml`."""
    if not files and not DEFAULT_CONFIG.exists():
        raise UserError(f"there is no {DEFAULT_CONFIG} here; `stillhouse init .` writes one")
    settings: dict[str, Any] = {}
    for layer in [*map(read_config, files or [DEFAULT_CONFIG]), overrides or {}]:
        settings = merged(settings, layer)
    return settings


def read_config(file: Path) -> dict[str, Any]:
    """Read one config file, with what its `data_from` brings."""
    return with_data_from(read_yaml(file), file.parent)


def with_data_from(given: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Put settings on top of all but the systems of the config that their `data_from` names."""
    settings = dict(given)
    if (name := settings.pop("data_from", None)) is None:
        return settings
    places = [each / str(name) for each in (folder, RESOURCES / "experiments")]
    base = read_yaml(next(filter(Path.exists, places), places[0]))
    if "data_from" in base:
        raise UserError(f"config: data_from: {name} has a data_from of its own")
    return merged({key: base[key] for key in base if key not in ("systems", "hours")}, settings)


def parse_experiment(
    settings: Mapping[str, Any], kind: type[Experiment] = Experiment, basis: Basis | None = None
) -> Experiment:
    """Check settings as a whole, and give them types and defaults, and expand the sweeps.

    The default recipe chooses from `basis`, by default the one that the last run recorded.
    """
    if uses_recipe(settings):
        outline = _validated(Outline, settings, {})
        unknown = Basis(gpu=outline.hardware.device == "gpu")
        basis = basis or Basis.read(outline.name, outline.pairs) or unknown
        settings = with_recipe(settings, outline, basis)
    swept: dict[str, Swept] = {}
    if isinstance(settings.get("systems"), Mapping):
        systems, swept = expand_sweeps(settings["systems"])
        settings = {**settings, "systems": systems}
    experiment = _validated(kind, settings, swept)
    experiment._basis = basis
    experiment.swept.update(swept)
    _refuse_named_sweeps(experiment)
    check_references(experiment)
    check_combinations(experiment)
    return experiment


def _validated(kind: type[M], settings: Mapping[str, Any], swept: Mapping[str, Swept]) -> M:
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        problems = dict.fromkeys(explain(_as_written(each, swept)) for each in error.errors())
        raise UserError("config: " + "\n        ".join(list(problems)[:8])) from None


def _as_written(problem: ErrorDetails, swept: Mapping[str, Swept]) -> ErrorDetails:
    """Place an error in a sweep's member under the name that the config gives the sweep."""
    match problem["loc"]:
        case ("systems", str(name), *rest) if name in swept:
            return {**problem, "loc": ("systems", swept[name].sweep, *rest)}
    return problem


def _refuse_named_sweeps(experiment: Experiment) -> None:
    """Refuse a sweep where one system is needed, as only the user can choose among its members."""
    named = [("baseline", experiment.baseline), ("budget.against", experiment.budget.against)]
    for name, system in experiment.systems.items():
        written = experiment.swept[name].sweep if name in experiment.swept else name
        named += [(f"systems.{written}", other) for other in needed_systems(system)]
    for key, other in named:
        if other and (members := experiment.sweep(other)):
            raise UserError(
                f"config: {key}: {other} is a sweep; name one of its systems: {', '.join(members)}"
            )
