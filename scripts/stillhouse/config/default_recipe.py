"""The default recipe: the held-out sets, subwords and systems of a config that leaves them out.

It writes them as a user would, and puts the config's own keys on top.
"""

import math
from collections.abc import Mapping
from statistics import median_low
from typing import Any, NamedTuple

from pydantic import BaseModel

from stillhouse.config.basis import Basis, TierName
from stillhouse.config.presets import BUDGETS, presets
from stillhouse.config.sources import KINDS, Corpus
from stillhouse.config.systems import SYSTEM_KINDS, Hardware
from stillhouse.config.values import Name, Pairs, merged, split_pair
from stillhouse.errors import UserError

SYSTEMS = ("baseline", "start", "teacher", "student")
_HELD_OUT_PAIRS = 500
_LEAST_MONOLINGUAL = 1000  # lines of a language; fewer are not worth a model to translate them
_MONOLINGUAL_ALLOWANCE = 500_000  # lines to translate, or as many as there are pairs
_SHARD_LINES = 500_000
_LINE_PIECES = 30
_SYNTHETIC_PASSES = 4  # a line is worth translating if training reads it this often
_FEW_PASSES, _LOW_DROPOUT = 5, 0.1  # a run that seldom sees a line again needs little dropout
_FINE_TUNING_EPOCHS = 4


class Tier(NamedTuple):
    """The choices for one size of data."""

    least_pairs: int
    baseline: str  # these three are presets
    teacher: str
    student: str
    updates: int  # the most that a model gets, unless its preset has a number
    most_backtranslated: float  # lines for each real pair


TIERS: dict[TierName, Tier] = {
    "small": Tier(0, "tiny", "small", "tiny", 50_000, 3),
    "medium": Tier(200_000, "medium", "medium", "medium-student", 100_000, 1),
    "large": Tier(3_000_000, "base", "big", "large-student", 300_000, 1),
}
_SUBWORDS = {0: 3000, 20_000: 4000, 100_000: 8000, 1_000_000: 16_000, 3_000_000: 32_000}
_MOST_CPU_SUBWORDS = 8000


class Outline(BaseModel):
    """The part of a config that the recipe reads."""

    name: Name
    pairs: Pairs
    corpora: dict[Name, Corpus]
    hardware: Hardware = Hardware()

    def names(self, langs: tuple[str, ...], monolingual: bool = False) -> list[str]:
        """List the parallel or the monolingual corpora that have all these languages."""
        return [
            name
            for name, corpus in self.corpora.items()
            if corpus.monolingual == monolingual
            and all(map(corpus.has, langs))
            and all(map(self.corpora.get(corpus.mine or name, corpus).has, langs))
        ]


def uses_recipe(settings: Mapping[str, Any]) -> bool:
    """Say whether a config has no systems, or only changes to one of the recipe's."""
    if (systems := settings.get("systems")) is None:
        return True
    named = systems.keys() & SYSTEMS if isinstance(systems, Mapping) else ()
    return any(not _stands_alone(systems[name]) for name in named)


def with_recipe(settings: Mapping[str, Any], outline: Outline, basis: Basis) -> dict[str, Any]:
    """Complete a config with the recipe's choices."""
    recipe, given = _Recipe(outline, basis), settings.get("systems") or {}
    systems = {name: _changed(each, given.get(name)) for name, each in recipe.systems().items()}
    whole = {name: each for name, each in given.items() if _stands_alone(each)}
    if not whole.keys() & {"start", "teacher"}:
        shaped = teacher = systems["teacher"]
        if "start" in systems and teacher["init"] == "start":  # and so has the shape of `start`
            shaped, shape = systems["start"], teacher.pop("model")
            shaped["model"] = shape if "model" in (given.get("teacher") or {}) else shaped["model"]
        if "student" not in whole and systems["student"]["init"] == "teacher":
            systems["student"] = _with_heads_of(shaped["model"], systems["student"])
    # Changes to `start` have no effect if the text calls for none.
    others = {name: each for name, each in given.items() if name not in SYSTEMS} | whole
    return {
        **merged({"subwords": {"size": recipe.subwords()}}, settings),
        **_held_out(settings, recipe.first_corpora),
        "systems": systems | others,
    }


def tier_of(basis: Basis) -> TierName:
    """Choose the tier. A CPU trains only the small one in useful time."""
    names = list(TIERS)
    allowed = names[: names.index(basis.largest_tier) + 1] if basis.gpu else names[:1]
    return [name for name in allowed if TIERS[name].least_pairs <= _teacher_pairs(basis)][-1]


def _shares_pairs(basis: Basis) -> bool:
    """Say whether a multilingual model comes first, as some pair is too small to stand alone."""
    return len(basis.pairs) > 1 and min(basis.pairs.values()) < TIERS["medium"].least_pairs


def _teacher_pairs(basis: Basis) -> float:
    """Count the pairs that every teacher learns from. Unknown text counts as plenty."""
    sizes = basis.pairs.values()
    return sum(sizes) if _shares_pairs(basis) else min(sizes, default=math.inf)


class _Recipe:
    """Makes the choices for one config and basis."""

    def __init__(self, outline: Outline, basis: Basis) -> None:
        self._outline, self._basis, self._tier = outline, basis, TIERS[tier_of(basis)]
        self._directions = list(map(split_pair, outline.pairs))
        by_pair = {"-".join(pair): outline.names(pair) for pair in self._directions}
        for pair, names in by_pair.items():
            if not names:
                raise UserError(f"config: corpora: none has sentence pairs for {pair}")
        self.first_corpora = list(dict.fromkeys(names[0] for names in by_pair.values()))
        self._parallel = list(dict.fromkeys(name for each in by_pair.values() for name in each))
        self._pairs = median_low(basis.pairs.values() or [_MONOLINGUAL_ALLOWANCE]) or 1

    def subwords(self) -> int:
        """Choose the size of the vocabulary."""
        pairs = _teacher_pairs(self._basis)
        size = max(size for least, size in _SUBWORDS.items() if least <= pairs)
        return size if self._basis.gpu else min(size, _MOST_CPU_SUBWORDS)

    def systems(self) -> dict[str, dict[str, Any]]:
        """Write the systems as a config has them."""
        tier, start = self._tier, self._start()
        baseline = self._system(tier.baseline, self._parallel)
        data, fine_tuned = [*self._parallel, *self._backtranslated()], "pairs" in start
        teacher = self._system(tier.teacher, data, share=0.5 if fine_tuned else 1)
        if start:
            teacher["init"] = "start"
        if fine_tuned:
            teacher["training"]["epochs"] = _FINE_TUNING_EPOCHS
        student = self._system(tier.student, self._distilled())
        student |= {"init": "teacher", "export": "int8"}
        if tier is TIERS["small"]:
            for system in (baseline, teacher, student):
                system["min_length"] = "auto"
        systems = {"baseline": baseline, "start": start, "teacher": teacher, "student": student}
        return {name: system for name, system in systems.items() if system}

    def _system(self, preset: str, data: list[Any], share: float = 1) -> dict[str, Any]:
        """Write a system with its preset's epochs, if it has any, and a share of the updates."""
        usual = presets()[preset]["training"]
        training: dict[str, Any] = {"updates": self._updates(preset, share), "metric": "chrf"}
        if "epochs" in usual:
            training["epochs"] = usual["epochs"]
        if self._lines_read(preset) < _FEW_PASSES * self._pairs:
            training["dropout"] = min(usual["dropout"], _LOW_DROPOUT)
        if share > 1:  # it validates on as many sets
            training["validate_every"] = usual["validate_every"] * share
        return {"model": {"preset": preset}, "data": data, "training": training}

    def _updates(self, preset: str, share: float = 1) -> int:
        most: int = presets()[preset]["training"].get("updates", self._tier.updates)
        return math.ceil(most * share * self._basis.effort)

    def _lines_read(self, preset: str) -> int:
        """Estimate the most lines that a model of this preset is trained on, counting repeats."""
        tokens = self._updates(preset) * presets()[preset]["training"]["batch_tokens"]
        return int(tokens // _LINE_PIECES)

    def _start(self) -> dict[str, Any]:
        """Write the model that small teachers start from: multilingual, a denoiser, or none."""
        monolingual = self._monolingual(0, 1)
        denoised = [{"denoise": [*self._parallel, *monolingual]}] if monolingual else []
        if _shares_pairs(self._basis):
            data, share = [*self._parallel, *denoised], len(self._basis.pairs)
            start = self._system(self._tier.teacher, data, share)
            return start | {"pairs": self._outline.pairs, "scored": False}
        if denoised and self._tier is TIERS["small"]:
            start = self._system(self._tier.teacher, denoised, share=0.25)
            return merged(start, {"training": {"epochs": 2, "dropout": 0}, "scored": False})
        return {}

    def _backtranslated(self) -> list[dict[str, Any]]:
        if not (names := self._monolingual(1)):
            return []
        lines = [self._lines(target) for _, target in self._directions]
        if not all(lines):  # every direction needs some text, so those without take their pairs'
            names += self._parallel
        ratio = min(max(lines) / self._pairs, self._tier.most_backtranslated)
        entry = self._synthetic("baseline", self._tier.teacher, max(lines))
        return [{"backtranslate": names, "ratio": float(f"{ratio:.1g}"), **entry}]

    def _distilled(self) -> list[Any]:
        """List the student's data. A small teacher is too weak to replace the real pairs."""
        largest = max(self._basis.pairs.values(), default=self._pairs)
        data: list[Any] = list(self._parallel) if self._tier is TIERS["small"] else []
        texts = [(self._parallel, largest)]
        if names := self._monolingual(0):
            texts.append((names, max(self._lines(source) for source, _ in self._directions)))
        return data + [
            {"distill": names, **self._synthetic("teacher", self._tier.student, lines)}
            for names, lines in texts
        ]

    def _synthetic(self, by: str, reader: str, lines: int) -> dict[str, Any]:
        """Limit the lines to translate to those that a model of the preset `reader` can use."""
        read = self._lines_read(reader) // _SYNTHETIC_PASSES
        most = min(read, max(_MONOLINGUAL_ALLOWANCE, *self._basis.pairs.values(), 0))
        limit = {"lines": most} if most < lines else {}
        return {"with": by, "shards": math.ceil(min(lines, most) / _SHARD_LINES) or 1, **limit}

    def _lines(self, lang: str) -> int:
        """Count a language's monolingual lines, if there are enough to use."""
        if not self._outline.names((lang,), monolingual=True):
            return 0
        lines = self._basis.monolingual.get(lang, _MONOLINGUAL_ALLOWANCE)
        return lines if lines >= _LEAST_MONOLINGUAL else 0

    def _monolingual(self, *sides: int) -> list[str]:
        """List the monolingual corpora of the source languages, side 0, or the target ones."""
        langs = [pair[side] for pair in self._directions for side in sides]
        names = (self._outline.names((lang,), True) for lang in langs if self._lines(lang))
        return list(dict.fromkeys(name for each in names for name in each))


def _held_out(settings: Mapping[str, Any], corpora: list[str]) -> dict[str, Any]:
    """Take the sets that the config gives no source for from each pair's first corpus."""

    def completed(given: Any, corpus: str) -> Any:
        if isinstance(given, Mapping) and given.keys().isdisjoint(KINDS):
            return {"holdout": corpus, "size": _HELD_OUT_PAIRS, **given}
        return given

    valid, tests = settings.get("valid") or {}, settings.get("tests") or {n: {} for n in corpora}
    if isinstance(tests, Mapping):
        tests = {n: completed(each, n if n in corpora else corpora[0]) for n, each in tests.items()}
    sets = [completed(valid, corpus) for corpus in corpora]
    return {"valid": sets[0] if sets[0] == sets[-1] else sets, "tests": tests}


def _stands_alone(system: Any) -> bool:
    """Say whether a system as it is written needs nothing from the recipe."""
    if not isinstance(system, Mapping):
        return system is not None  # which has its own error
    has_shape = system.keys() & {"model", "init", "fairseq"}
    return bool(system.keys() & SYSTEM_KINDS.keys() or ("data" in system and has_shape))


def _changed(chosen: dict[str, Any], given: Any) -> Any:
    """Put a config's keys on top of a chosen system. Its own budget replaces the chosen ones."""
    if _stands_alone(given):
        return given
    training = (given or {}).get("training")
    if isinstance(training, Mapping) and training.keys() & BUDGETS:
        kept = {key: value for key, value in chosen["training"].items() if key not in BUDGETS}
        chosen = chosen | {"training": kept}
    return merged(chosen, given or {})


def _with_heads_of(shape: Any, student: dict[str, Any]) -> dict[str, Any]:
    """Give a student the attention heads of this shape, whose weights it starts from."""

    def expanded(model: Any) -> Any:
        return {"preset": model} if isinstance(model, str) else model

    theirs, wanted = expanded(shape), expanded(student["model"])
    if not (isinstance(theirs, Mapping) and isinstance(wanted, Mapping)):
        return student  # which has its own error
    preset = presets().get(str(theirs.get("preset")), {}).get("model", {})
    heads = theirs.get("heads", preset.get("heads"))
    return student | {"model": {"heads": heads, **wanted}} if heads else student
