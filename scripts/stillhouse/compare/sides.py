"""Find the two systems or model folders to compare, their test set and their translations."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from stillhouse.config.load import DEFAULT_CONFIG
from stillhouse.config.origin import Origin
from stillhouse.config.values import fill, split_pair
from stillhouse.corpus.folder import column_of
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.export.card import ADDED_FILES, ORIGIN_FILE
from stillhouse.graph import stages
from stillhouse.graph.jobs import COMPUTE, Job
from stillhouse.graph.pairs import Pair
from stillhouse.model.folder import INFO_FILE, read_model_info
from stillhouse.runtime.digests import json_sha256
from stillhouse.runtime.progress import log
from stillhouse.score.evaluate import OUTPUT_FILE
from stillhouse.score.metrics import Lines, read_columns
from stillhouse.store.keys import job_key
from stillhouse.store.project import Project
from stillhouse.text.lines import aligned, read_lines


class TestSet(NamedTuple):
    """The lines that both sides translate."""

    name: str
    sources: Lines
    references: Sequence[Lines]
    project: Project | None = None  # if it is one of a project's
    checksum: str = ""  # of its store entry


@dataclass(frozen=True)
class Side:
    """One of the two things compared."""

    label: str  # as the user wrote it
    model: Path | None  # None for a system that is only a file of translations
    origin: Origin | None = None  # a folder of the first release has none
    project: Project | None = None  # for a system, with its name there
    name: str = ""


class Sides:
    """Two systems or model folders, for one language pair."""

    def __init__(self, labels: Sequence[str], config: Path | None, pair: str | None) -> None:
        """Take each label as a model folder, as `SYSTEM`, or as `CONFIG:SYSTEM`."""
        folders = {label: _pair_of(label) for label in labels if _is_folder(label)}
        wanted = pair or next(iter(folders.values()), None)
        for label, found in folders.items():
            if found != wanted:
                raise UserError(f"{label} translates {found}, not {wanted}")
        langs = split_pair(wanted) if wanted else None
        self._config, self._project = config, cache(lambda file: Project(file, langs))
        systems = {label: self._system(label) for label in labels if label not in folders}
        self.pair = langs or _first_shared_pair(list(systems.values()))
        self.both = [
            _folder_side(label) if label in folders else self._side(label, *systems[label])
            for label in labels
        ]

    def test_set(self, name: str | None) -> TestSet:
        """Read a test set of the first system's experiment, or else of the config's."""
        projects = [side.project for side in self.both if side.project]
        if not (projects or self._config or DEFAULT_CONFIG.exists()):
            raise UserError(
                f"there is no {DEFAULT_CONFIG} here to take a test set from; "
                "give one with --source and --ref"
            )
        project = projects[0] if projects else self._project(self._config)
        tests = project.pairs.corpora(self.pair).tests
        if name and name not in tests:
            raise UserError(f"--test: no test set {name!r}; choose from {', '.join(tests)}")
        if not name and len(tests) > 1:
            log.info(f"comparing on the first test set; --test takes {', '.join(tests)}")
        name, (source, target) = name or next(iter(tests)), self.pair
        if not (entry := project.entry(tests[name])):
            raise UserError(
                f"the test set {name} is not up to date; {project.run_command} makes it"
            )
        checksum = project.store.checksum(entry)
        if projects and not self._test_name(projects[-1], checksum):
            log.warning(
                f"warning: the experiment {projects[-1].experiment.name} does not hold out the "
                f"lines of {name}, so its system may have been trained on them"
            )
        files = [
            fill(each, self.pair, target) for each in project.experiment.tests[name].references
        ]
        columns = [column_of(entry, source), column_of(entry, target)]
        columns += [read_lines(Path(file).expanduser()) for file in files]
        sources, *references = zip(*aligned(columns, [name, name, *files]), strict=True)
        return TestSet(name, sources, references, project, checksum)

    def translations(self, side: Side, test: TestSet, threads: int) -> Lines:
        """Return a side's stored translation of the test set if there is one, else translate it."""
        if stored := self._stored(side, test):
            log.info(f"{side.label}: using the stored translation")
            return list(read_lines(stored / OUTPUT_FILE))
        if not side.model:
            raise UserError(f"{side.label} has no model, and no stored translation of {test.name}")
        log.info(f"{side.label}: translating {len(test.sources):,} lines")
        return Translator(side.model, threads=threads).translate(test.sources)

    def _system(self, label: str) -> tuple[Project, str]:
        file, _, name = label.rpartition(":")
        if not (file or self._config or DEFAULT_CONFIG.exists()):
            raise UserError(f"{label} is not a model folder, and there is no {DEFAULT_CONFIG} here")
        project = self._project(Path(file) if file else self._config)
        names = dict.fromkeys(each for _, each in (*project.scored.models, *project.scored.outside))
        if name not in names:
            raise UserError(
                f"{label} is neither a model folder nor a scored system; "
                f"choose from {', '.join(names)}"
            )
        return project, name

    def _side(self, label: str, project: Project, name: str) -> Side:
        if (self.pair, name) in project.scored.outside:
            return Side(label, None, None, project, name)
        if (self.pair, name) not in project.scored.models:
            raise UserError(f"{label} has no model for {'-'.join(self.pair)}")
        if model := project.entry(project.scored.models[self.pair, name]):
            return Side(label, model, project.scored.origins[self.pair, name], project, name)
        folder = project.graph.folder / "-".join(self.pair) / "models" / name
        earlier = f", or give the earlier model's folder, {folder}" if folder.exists() else ""
        raise UserError(
            f"{label} has not been built as the config now describes it; "
            f"use {project.run_command} first{earlier}"
        )

    def _stored(self, side: Side, test: TestSet) -> Path | None:
        """Look for a translation by the content of the model and the test set, as a run does."""
        if not test.project:
            return None
        project = side.project or test.project
        if not side.model:
            outputs = project.scored.outside[self.pair, side.name]
            name = self._test_name(project, test.checksum)
            return project.entry(outputs[name]) if name in outputs else None
        store, text = project.store, test.project.pairs.corpora(self.pair).tests[test.name]
        added = () if side.project else ADDED_FILES
        files = {k: v for k, v in store.checksums(side.model).items() if k not in added}
        checksums = {side.model: json_sha256(files), text: test.checksum}
        call = stages.translate(model=side.model, test=text, compute=COMPUTE)
        job = Job(call.stage, side.label, call.arguments, project.graph.folder)
        entry = store.entry(call.stage.name, job_key(job, checksums.__getitem__))
        return entry if store.has(entry) else None

    def _test_name(self, project: Project, checksum: str) -> str | None:
        """Return a project's name for the test set with this checksum, if it has that set."""
        for name, test in project.pairs.corpora(self.pair).tests.items():
            if (entry := project.entry(test)) and project.store.checksum(entry) == checksum:
                return name
        return None


def read_test_files(source: Path, references: Sequence[Path]) -> TestSet:
    """Read a test set from line-aligned files."""
    sources, *columns = read_columns([source, *references])
    return TestSet(str(source), sources, columns)


def _is_folder(label: str) -> bool:
    return Path(label, INFO_FILE).exists() or ("/" in label and ":" not in label)


def _folder_side(label: str) -> Side:
    file = Path(label, ORIGIN_FILE)
    try:
        return Side(label, Path(label), json.loads(file.read_text()) if file.exists() else None)
    except ValueError as error:
        raise UserError(f"{file} is damaged: {error}") from None


def _pair_of(folder: str) -> str:
    info = read_model_info(Path(folder))
    return f"{info.source}-{info.target}"


def _first_shared_pair(systems: list[tuple[Project, str]]) -> Pair:
    pairs = [
        [pair for pair, each in (*project.scored.models, *project.scored.outside) if each == name]
        for project, name in systems
    ]
    if not (shared := [pair for pair in pairs[0] if pair in pairs[-1]]):
        raise UserError("the two systems have no language pair in common")
    if len(shared) > 1:
        log.info(f"comparing the first pair; --pair takes {', '.join(map('-'.join, shared))}")
    return shared[0]
