"""Checks on how the parts of a config refer to each other."""

from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter

from stillhouse.config.data import DATA_KINDS, Synthetic
from stillhouse.config.schema import Experiment
from stillhouse.config.systems import Existing, Outside, Reused, System, Trained
from stillhouse.config.values import split_pair
from stillhouse.errors import UserError

COPY_SYSTEM = "copy"  # the table's row for leaving the source untranslated


def check_references(experiment: Experiment) -> None:
    """Raise a `UserError` if a name leads to no corpus or system, or systems form a cycle."""
    if experiment.name == "published":
        raise UserError("config: name: results/published is kept for the tracked tables")
    if experiment.hours and not experiment.basis:
        raise UserError(
            "config: hours: only the default recipe follows it; leave out `systems`, "
            "or give each system `training.minutes`"
        )
    for pair in experiment.pairs:
        if len(set(split_pair(pair))) == 1:
            raise UserError(f"config: pairs: {pair} has one language on both sides")
    parallel = [name for name, corpus in experiment.corpora.items() if not corpus.monolingual]
    held_out = [("valid", valid) for valid in experiment.valid_sets]
    held_out += [(f"tests.{name}", test) for name, test in experiment.tests.items()]
    for key, held in held_out:
        if held.holdout:
            _check(f"{key}.holdout", held.holdout, "parallel corpus", parallel)
    monolingual = [name for name in experiment.corpora if name not in parallel]
    for name, corpus in experiment.corpora.items():
        if corpus.mine:
            _check(f"corpora.{name}.mine", corpus.mine, "monolingual corpus", monolingual)
    for name in experiment.subwords.corpora or []:
        _check("subwords.corpora", name, "corpus", experiment.corpora)
    needs = {}
    trained = [
        name for name, each in experiment.systems.items() if isinstance(each, Trained | Existing)
    ]
    for name, system in experiment.systems.items():
        if name == COPY_SYSTEM or (name.rpartition(".seed")[2].isdigit() and ".seed" in name):
            raise UserError(f"config: systems.{name}: the score table uses that name itself")
        _check_text(f"systems.{name}", system, experiment, parallel)
        needs[name] = needed_systems(system)
        for other, key in needs[name].items():
            if key in DATA_KINDS:
                _check(f"systems.{name}.data.with", other, "system", experiment.systems)
            else:
                _check(f"systems.{name}.{key}", other, "trained or pretrained system", trained)
    scored = [name for name, system in experiment.systems.items() if system.scored]
    rows = {"baseline": experiment.baseline, "budget.against": experiment.budget.against}
    for key, row in rows.items():
        if row:
            _check(key, row, "scored system", scored)
    if experiment.budget.model_fields_set and not (experiment.benchmark and experiment.valid):
        raise UserError("config: budget: picking a student needs `benchmark` and `valid`")
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = " needs ".join(reversed(error.args[1]))
        raise UserError(f"config: systems: a cycle, {cycle}") from None


def _check_text(key: str, system: System, experiment: Experiment, parallel: list[str]) -> None:
    if isinstance(system, Existing) and system.finetune:
        for name in system.finetune.data:
            _check(f"{key}.finetune.data", name, "parallel corpus", parallel)
    if isinstance(system, Outside) and isinstance(system.translations, dict):
        for name in system.translations:
            _check(f"{key}.translations", name, "test set", experiment.tests)
    elif isinstance(system, Outside) and len(experiment.tests) > 1:
        raise UserError(f"config: {key}.translations: give a file for each test set, by its name")
    for name in getattr(getattr(system, "shortlist", None), "corpora", None) or []:
        _check(f"{key}.shortlist.corpora", name, "parallel corpus", parallel)
    if isinstance(system, Reused) and system.shortlist and experiment.valid is None:
        raise UserError(f"config: valid: {key}.shortlist reads training text, which needs one")
    if not isinstance(system, Trained):
        return
    if not experiment.valid:
        raise UserError(f"config: valid: {key} is trained, so a validation set is needed")
    for data in system.data:
        if isinstance(data, str):
            _check(f"{key}.data", data, "parallel corpus", parallel)
        for name in getattr(data, "corpora", []):
            _check(f"{key}.data", name, "corpus", experiment.corpora)
    for name in system.embeddings.corpora if system.embeddings else []:
        _check(f"{key}.embeddings.corpora", name, "corpus", experiment.corpora)


def needed_systems(system: System) -> dict[str, str]:
    """Return the systems that this one is made with, each with the key that names it."""
    named = [(name, "weights") for name in getattr(system, "weights", [])]
    for data in getattr(system, "data", []):
        named += [(data.by, type(data).__name__.lower())] if isinstance(data, Synthetic) else []
    for key in ("teacher", "features", "language_model"):
        named.append((getattr(getattr(system, key, None), "by", None), key))
    named.append((getattr(system, "init", None), "init"))
    return {name: key for name, key in named if name}


def _check(key: str, name: str, kind: str, choices: Collection[str]) -> None:
    if name not in choices:
        raise UserError(f"config: {key}: no {kind} {name!r}; choose from {', '.join(choices)}")
