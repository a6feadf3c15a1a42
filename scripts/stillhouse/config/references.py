"""Checks on how the parts of a config refer to each other."""

from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter

from stillhouse.config.schema import Backtranslate, Experiment, Synthetic, Trained
from stillhouse.config.values import split_pair
from stillhouse.errors import UserError

COPY_SYSTEM = "copy"  # the table's row for leaving the source untranslated


def corpora_of(data: Synthetic) -> list[str]:
    return list(getattr(data, "backtranslate" if isinstance(data, Backtranslate) else "distill"))


def check_references(experiment: Experiment) -> None:
    if experiment.name == "published":
        raise UserError("config: name: results/published is kept for the tracked tables")
    for pair in experiment.pairs:
        if len(set(split_pair(pair))) == 1:
            raise UserError(f"config: pairs: {pair} has one language on both sides")
    parallel = [name for name, corpus in experiment.corpora.items() if not corpus.monolingual]
    held_out = {f"tests.{name}": test for name, test in experiment.tests.items()}
    for key, held in {"valid": experiment.valid, **held_out}.items():
        if held and held.holdout:
            _check(f"{key}.holdout", held.holdout, "parallel corpus", parallel)
    monolingual = [name for name in experiment.corpora if name not in parallel]
    for name, corpus in experiment.corpora.items():
        if corpus.mine:
            _check(f"corpora.{name}.mine", corpus.mine, "monolingual corpus", monolingual)
    for name in experiment.subwords.corpora or []:
        _check("subwords.corpora", name, "corpus", experiment.corpora)
    needs = {}
    for name, system in experiment.systems.items():
        if name == COPY_SYSTEM or (name.rpartition(".seed")[2].isdigit() and ".seed" in name):
            raise UserError(f"config: systems.{name}: the score table uses that name itself")
        if isinstance(system, Trained):
            needs[name] = _check_system(f"systems.{name}", system, experiment, parallel)
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = " needs ".join(reversed(error.args[1]))
        raise UserError(f"config: systems: a cycle, {cycle}") from None


def _check_system(
    key: str, system: Trained, experiment: Experiment, parallel: list[str]
) -> set[str]:
    """Check a system, and return the systems that it needs."""
    if experiment.valid is None:
        raise UserError(f"config: valid: {key} is trained, so a validation set is needed")
    needs = set()
    for data in system.data:
        if isinstance(data, str):
            _check(f"{key}.data", data, "parallel corpus", parallel)
            continue
        for corpus in corpora_of(data):
            _check(f"{key}.data", corpus, "corpus", experiment.corpora)
        _check(f"{key}.data.with", data.by, "system", experiment.systems)
        needs.add(data.by)
    if system.init:
        trained = {name: s for name, s in experiment.systems.items() if isinstance(s, Trained)}
        _check(f"{key}.init", system.init, "trained system", trained)
        for setting, value in system.model:
            other = getattr(trained[system.init].model, setting)
            if value > other if setting.endswith("_layers") else value != other:
                raise UserError(f"config: {key}.init: {setting} is {value} here and {other} there")
        needs.add(system.init)
    return needs


def _check(key: str, name: str, kind: str, choices: Collection[str]) -> None:
    if name not in choices:
        raise UserError(f"config: {key}: no {kind} {name!r}; choose from {', '.join(choices)}")
