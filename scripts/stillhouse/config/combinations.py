"""Settings that are each valid and cannot work together."""

from collections.abc import Iterator

from stillhouse.config.data import Backtranslate, Denoise, Distill, Predict, Synthetic, Unpaired
from stillhouse.config.engines import why_fairseq
from stillhouse.config.schema import Experiment
from stillhouse.config.systems import Existing, Outside, Reused, Shipped, Trained
from stillhouse.config.values import split_pair
from stillhouse.errors import UserError

Fault = tuple[str, str]  # a key of the system, and what is wrong with it
_SHARED_WITH_INIT = ("architecture", "heads", "gated")
_NO_LARGER_THAN_INIT = ("encoder_layers", "decoder_layers", "width", "feed_forward")


def check_combinations(experiment: Experiment) -> None:
    """Raise a `UserError` for the first system whose settings cannot work together."""
    for name, system in experiment.systems.items():
        faults: list[Fault] = []
        if isinstance(system, Trained):
            faults += _in_recipe(system) if system.recipe else []
            faults += [*_in_model(system), *_in_data(system, experiment)]
            faults += _in_helpers(system, experiment)
        if isinstance(system, Shipped):
            faults += _in_decoding(system, experiment.members(name), experiment)
        if faults:
            raise UserError("config: systems.{}.{}: {}".format(name, *faults[0]))


def needs_fairseq(system: Shipped, members: list[Trained]) -> str | None:
    """Name what CTranslate2 cannot run in a system with these trained members, or return None."""
    first = members[0]
    if first.recipe:
        return "an ensemble" if len(members) > 1 else first.recipe.facts.beyond_ctranslate2
    trained_in = first.language_model and first.language_model.trained_in
    return why_fairseq(
        first.model,
        ensemble=len(members) > 1,
        fused=bool(system.language_model or trained_in),
        input_features=bool(first.features and first.features.use == "input"),
        translates=_has_decoder(first),
    )


def _in_decoding(
    system: Shipped, members: list[Trained], experiment: Experiment
) -> Iterator[Fault]:
    beyond = needs_fairseq(system, members)
    wanted = {
        "export": system.export == "int8",
        "shortlist": system.shortlist,
        "min_length": system.min_length not in (None, "auto"),
        "engine": system.engine == "ctranslate2",
    }
    for key in filter(wanted.get, wanted):
        if beyond:
            yield key, f"CTranslate2 cannot run {beyond}; remove `{key}`, or distil a student"
        if system.engine == "fairseq":
            yield key, "only CTranslate2 has this; remove `engine: fairseq`"
    if system.sample and (system.beam or 1) > 1:
        yield "sample", "give `beam` or `sample`, not both"
    if not all(member.model.stepwise for member in members):
        for key, asked in {
            "beam": (system.beam or 1) > 1,
            "sample": system.sample,
            "language_model": system.language_model,
            "weights" if isinstance(system, Reused) else "ensemble": len(members) > 1,
        }.items():
            if asked:
                yield key, "this needs a decoder that writes one piece at a time"
    if system.iterations and members[0].model.parallel != "mask-predict":
        yield "iterations", "this is a setting of `parallel: mask-predict`"
    if isinstance(system, Reused) and not all(map(_has_decoder, members)):
        yield "weights", "a language model cannot translate"
    if len({bool(member.recipe) for member in members}) > 1:
        yield "weights", "a stock fairseq model and a Stillhouse model cannot be an ensemble"
    if fusion := system.language_model:
        model = experiment.members(fusion.by)[0]
        if members[0].recipe:
            yield "language_model", "this needs a Stillhouse model, not a stock fairseq one"
        causal = any(isinstance(d, Predict) and d.objective != "masked" for d in model.data)
        if not causal or model.model.architecture != "transformer":
            yield "language_model", f"{fusion.by} is not a Transformer with causal `predict` data"
        if fusion.trained_in and isinstance(system, Reused):
            yield "language_model", f"{fusion.fusion} fusion is trained; give `model` and `data`"
        if fusion.trained_in and model.model.width != members[0].model.width:
            yield "language_model", f"{fusion.by} must be as wide as this model"


def _has_decoder(system: Trained) -> bool:
    return system.translates or any(isinstance(data, Denoise) for data in system.data)


def _in_recipe(system: Trained) -> Iterator[Fault]:
    for key in ("embeddings", "teacher", "features"):
        if getattr(system, key):
            yield key, "a stock fairseq recipe has no such step"
    if any(isinstance(data, Unpaired) for data in system.data):
        yield "data", "a stock fairseq recipe trains on pairs, real or synthetic"


def _in_model(system: Trained) -> Iterator[Fault]:
    shape, training = system.model, system.training
    if training.glancing and shape.parallel not in ("length", "fertility"):
        yield "training.glancing", "this needs `parallel: length` or `fertility` under `model`"
    if training.curriculum and shape.group == 1:
        yield "training.curriculum", "this needs a `group` of 2 or more under `model`"
    if training.curriculum and not (training.updates or training.epochs):
        yield "training.curriculum", "this needs a budget in `updates` or `epochs`"
    if shape.adapters_per_language and not (system.pairs and shape.adapters):
        yield "model.adapters_per_language", "this needs `adapters`, and the system's own `pairs`"
    if training.freeze and not (system.init or system.embeddings):
        yield "training.freeze", "frozen weights would stay random; give `init` or `embeddings`"
    if len(set(training.freeze)) == 3 and not shape.adapters:
        yield "training.freeze", "nothing is left to train; give `adapters` under `model`"
    if system.teacher and shape.parallel == "ctc":
        yield "teacher", "CTC has no position for each target piece; use `distill`"
    if training.consistency and (system.teacher or shape.parallel or not training.dropout):
        yield "training.consistency", "this needs `dropout`, and neither `teacher` nor `parallel`"
    fused = system.language_model and system.language_model.trained_in
    if fused and shape.architecture != "transformer":
        yield "language_model", "this kind of fusion needs a Transformer"
    for pair in system.pairs or []:
        if len(set(split_pair(pair))) == 1:
            yield "pairs", f"{pair} has one language on both sides"


def _in_data(system: Trained, experiment: Experiment) -> Iterator[Fault]:
    shape, fusion = system.model, system.language_model
    for data in system.data:
        if shape.architecture == "elmo" and getattr(data, "objective", None) != "causal":
            yield "data", "`elmo` is a language model; give it causal `predict` data only"
        if isinstance(data, Unpaired) and not shape.stepwise:
            yield "data", "unpaired text needs a decoder that writes one piece at a time"
        if isinstance(data, Predict):
            plain = shape.architecture == "transformer" and shape.self_attention == "attention"
            if data.objective != "causal" and not plain:
                yield "data", f"`as: {data.objective}` needs a Transformer with self-attention"
            if data.objective != "masked" and fusion and fusion.trained_in and fusion.frozen:
                yield "data", "`predict` trains the fused language model; set its `frozen: false`"
        if isinstance(data, Synthetic):
            yield from _in_synthetic(data, system, experiment)
    if sum(isinstance(data, Backtranslate) and data.rounds > 1 for data in system.data) > 1:
        yield "data", "only one back-translation can have `rounds`"
    if system.robust and not system.translates:
        yield "robust", "there are no pairs to augment"


def _in_synthetic(data: Synthetic, system: Trained, experiment: Experiment) -> Iterator[Fault]:
    translator = experiment.systems[data.by]
    if isinstance(translator, Outside):
        yield "data.with", f"{data.by} is only a file of translations"
    elif not isinstance(translator, Existing):
        members = experiment.members(data.by)
        if not _has_decoder(members[0]):
            yield "data.with", f"{data.by} is a language model and cannot translate"
        choices = data.sample or data.drop_worst or getattr(data, "closest", False)
        if (choices or (data.beam or 1) > 1) and not members[0].model.stepwise:
            yield "data.with", f"{data.by} has no beam, samples or scores"
    if isinstance(data, Backtranslate) and data.rounds > 1 and not system.model.stepwise:
        yield "data.rounds", "this needs a decoder that writes one piece at a time"
    if isinstance(data, Distill) and data.closest:
        for name in data.corpora:
            if experiment.corpora[name].monolingual:
                yield "data.closest", f"{name} is monolingual, so it has no references"


def _in_helpers(system: Trained, experiment: Experiment) -> Iterator[Fault]:
    if system.init and not system.recipe:
        first = experiment.members(system.init)[0]
        if first.recipe:
            yield (
                "model",
                f"{system.init} is a stock fairseq model; remove `model` to go on from it",
            )
        start = first.model
        for setting in (*_NO_LARGER_THAN_INIT, *_SHARED_WITH_INIT):
            here, there = getattr(system.model, setting), getattr(start, setting)
            if here > there if setting in _NO_LARGER_THAN_INIT else here != there:
                yield "init", f"{setting} is {here} here and {there} there"
        if system.embeddings:
            yield "embeddings", "`init` brings its own; remove one of the two"
    if system.teacher:
        teacher, *others = experiment.members(system.teacher.by)
        if others or not (teacher.translates and teacher.model.stepwise):
            yield "teacher", "give one model that translates piece by piece, or use `distill`"
        if teacher.recipe and not teacher.recipe.facts.teaches_words:
            yield "teacher", "of fairseq's models, only a Transformer can; use `distill`"
        if teacher.features and teacher.features.use == "input" and teacher.features.hub:
            yield "teacher", "a model with a Hugging Face encoder teaches only by `distill`"
    borrowed = [getattr(system.features, "by", None), getattr(system.language_model, "by", None)]
    for key, name in zip(("features", "language_model"), borrowed, strict=True):
        model = experiment.members(name)[0] if name else None
        if model and model.recipe:
            yield key, f"{name} is a stock fairseq model, and this needs a Stillhouse one"
        if model and (model.features or model.language_model or model.model.adapters_per_language):
            yield key, f"{name} has features, a language model or adapters for each language"
