"""Each technique through the workflow, on the toy languages."""

import json
import shutil
import subprocess
import sys
from contextlib import chdir
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
import toy
from toy import BRIEF, MODEL, system

from stillhouse.corpus.folder import rows_of
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.runtime.paths import PLUGINS
from stillhouse.score.metrics import Scorer

LINES = toy.sentences(60, 99)
SOME = {**toy.LEARNS, "updates": 60, "validate_every": 60}
ONCE = {**BRIEF, "validate_every": 6}
DECODERS = {
    "average": {"self_attention": "average"},
    "sru": {"self_attention": "sru"},
    "ssru": {"self_attention": "ssru"},
    "group": {"group": 2},
    "length": {"parallel": "length"},
    "fertility": {"parallel": "fertility"},
    "ctc": {"parallel": "ctc"},
    "mask-predict": {"parallel": "mask-predict"},
    "lstm": {"architecture": "lstm"},
}
BOTH = ["en-de", "de-en"]
SYSTEMS = {
    **{name: system(["real"], model=MODEL | shape, beam=1) for name, shape in DECODERS.items()},
    "glancing": system(["real"], SOME | {"glancing": 0.5}, model=MODEL | DECODERS["length"]),
    "curriculum": system(["real"], toy.LEARNS | {"curriculum": True}, model=MODEL | {"group": 3}),
    "word": system(["real"], SOME, teacher={"with": "baseline", "weight": 1}, robust=False),
    "narrow": system(["real"], ONCE, init="baseline", model=MODEL | {"width": 32}),
    "listed": {"weights": "student", "export": "int8", "shortlist": {"frequent": 3, "aligned": 1}},
    "half": {"weights": "baseline", "export": "float16"},
    "half-fairseq": {"weights": "baseline", "export": "float16", "engine": "fairseq"},
    "drawing": {"weights": "narrow", "sample": "all"},
    "pair": {"weights": ["baseline", "teacher"]},
    "samples": system([{"distill": "mono", "with": "narrow", "sample": 5, "samples": 3}], ONCE),
    "closest": system([{"distill": "real", "with": "word", "closest": True}], ONCE, robust=False),
    "sure": system([{"distill": "mono", "with": "pair", "drop_worst": 0.2}], ONCE, robust=False),
    "forward": system(["real", {"forward": "mono", "with": "baseline", "lines": 50}], ONCE),
    "rounds": system(
        ["real", {"backtranslate": "mono", "with": "baseline", "rounds": 2, "append": True}], SOME
    ),
    "lm": system([{"predict": "mono"}], SOME),
    "unfused": {"weights": "word", "language_model": {"with": "lm", "weight": 0}},
    "shallow": {"weights": "word", "language_model": {"with": "lm", "weight": 0.9}},
    "mixed": {"weights": "word", "language_model": {"with": "lm", "fusion": "average"}},
    "deep": system(["real"], ONCE, language_model={"with": "lm", "fusion": "deep"}),
    "joint": system(
        ["real", {"predict": "mono"}],
        ONCE,
        language_model={"with": "lm", "fusion": "serial", "frozen": False},
    ),
    "vectors": system(
        ["real"],
        ONCE | {"freeze": ["embeddings"], "aligned_start": False},
        embeddings={"corpora": "real"},
    ),
    "elmo": system(
        [{"predict": "mono", "side": "source"}], ONCE, model=MODEL | {"architecture": "elmo"}
    ),
    "fed": system(["real"], ONCE, features="elmo"),
    "masked": system(
        [{"predict": "mono", "as": "masked", "masking": {"next_sentence": True}}], ONCE
    ),
    "imitating": system(["real"], ONCE, features={"with": "masked", "use": "target"}),
    "prefix": system([{"predict": "mono", "as": "prefix"}], ONCE),
    "denoiser": system([{"denoise": "mono", "noise": {"permute": 0.5}}], ONCE, pairs=BOTH),
    "unsupervised": system(
        [{"backtranslate": "mono", "with": "both"}, {"denoise": "mono"}],
        ONCE,
        pairs=BOTH,
        init="denoiser",
    ),
    "both": system(["real"], toy.LEARNS | {"updates": 300}, pairs=BOTH),
    "adapted": system(
        ["real"],
        ONCE | {"freeze": ["embeddings", "encoder", "decoder"], "precision": "bf16"},
        pairs=BOTH,
        init="both",
        model=MODEL | {"adapters": 8, "adapters_per_language": True},
    ),
}


@pytest.fixture(scope="module")
def zoo(finished, tmp_path_factory):
    """Builds the systems that a test names, in one store."""
    folder = shutil.copytree(finished, tmp_path_factory.mktemp("zoo") / "copy", symlinks=True)

    def build(*names, pairs=("en-de",)):
        settings = toy.config(pairs=list(pairs))
        systems = settings["systems"] | SYSTEMS
        settings["systems"] = {n: {**s, "scored": n in names} for n, s in systems.items()}
        toy.build(folder, settings)
        return folder / "results/toy"

    return build


def model(zoo, name):
    return zoo(name) / "en-de/models" / name


def weights(zoo, name):
    return torch.load(model(zoo, name) / "checkpoint.pt")["model"]


def bleu(folder, **options):
    output = Translator(folder, **options).translate(LINES)
    return Scorer("de", [list(map(toy.in_german, LINES))]).score("bleu", output)


def table(results):
    return pd.read_csv(results / "scores.tsv", sep="\t").set_index("system")


def merged(results, label):
    return list(rows_of(toy.only(results, f"work/merge/{label}.*")))


@pytest.mark.parametrize("name", [*DECODERS, "glancing", "curriculum"])
def test_each_decoder_learns_to_translate(zoo, name):
    results = zoo(name)
    assert table(results).engine[name] == "fairseq"
    assert bleu(results / "en-de/models" / name) > 30


@pytest.mark.parametrize("name", ["deep", "fed"])
def test_checkpoint_with_an_inner_model_as_json_text_loads(zoo, tmp_path, name):
    """Version 0.1 stored a fused language model's or a feature model's settings so."""
    folder = shutil.copytree(model(zoo, name), tmp_path / "model")
    wanted, state = Translator(folder).translate(LINES), torch.load(folder / "checkpoint.pt")
    settings, key = state["cfg"]["model"], "features" if name == "fed" else "language_model"
    settings[key] = json.dumps({k: v for k, v in settings[key].items() if v is not None})
    torch.save(state, folder / "checkpoint.pt")
    assert Translator(folder).translate(LINES) == wanted


def test_fairseq_interactive_translates_with_our_checkpoint(models):
    teacher = models / "teacher"
    options = f"{teacher} --path {teacher}/checkpoint.pt --user-dir {PLUGINS} --cpu --beam 1"
    options += " --task stillhouse_translation -s en -t de"
    code = "import stillhouse.fairseq_compat, fairseq_cli.interactive as tool; tool.cli_main()"
    command = [sys.executable, "-c", code, *options.split()]
    printed = subprocess.check_output(command, input="▁old ▁cat ▁sleeps ▁.\n", encoding="utf-8")
    assert "\t▁alt ▁katze ▁schläft ▁.\n" in printed


def test_model_that_writes_at_once_refuses_a_beam(zoo):
    with pytest.raises(UserError, match="has no beam"):
        Translator(model(zoo, "ctc"), beam=4).translate(LINES)


def test_word_level_teacher_overrules_the_students_own_text(project):
    """The teacher has learnt that a dog is a `katze`. The student's text says `hund`."""
    lines = toy.sentences(1500, 30)
    toy.write(project / "data/odd.en", lines)
    toy.write(project / "data/odd.de", (toy.in_german(n).replace("hund", "katze") for n in lines))
    settings = toy.one_system()
    settings["corpora"]["odd"] = {"path": "data/odd.{lang}"}
    settings["systems"] |= {
        "odd": system(["odd"]),
        "taught": system(["real"], teacher={"with": "odd", "weight": 1}, robust=False),
    }
    toy.build(project, settings)
    for name, word in {"baseline": "hund", "taught": "katze"}.items():
        translator = Translator(project / "results/toy/en-de/models" / name)
        assert translator.translate(["old dog sees water ."]) == [f"alt {word} sieht wasser ."]


def test_narrower_student_starts_from_every_other_row_of_its_teacher(zoo):
    name = "encoder.stack.embedding.weight"
    own, theirs = weights(zoo, "narrow")[name], weights(zoo, "baseline")[name]
    assert torch.cosine_similarity(own, theirs[:, ::2]).mean() > 0.9


def test_shortlist_is_shipped_used_and_missed(zoo, tmp_path):
    folder = shutil.copytree(model(zoo, "listed"), tmp_path / "model")
    assert "▁dog\t▁dog ▁hund\n" in (folder / "vmap.txt").read_text()
    assert bleu(folder) > 80
    (folder / "vmap.txt").write_text("\t▁hund\n")
    assert set(" ".join(Translator(folder).translate(LINES)).split()) == {"hund"}
    (folder / "vmap.txt").unlink()
    with pytest.raises(UserError, match="lost its shortlist"):
        Translator(folder)


@pytest.mark.parametrize(
    ("name", "file"), [("half", "model.bin"), ("half-fairseq", "checkpoint.pt")]
)
def test_half_precision_is_half_the_size_and_as_good(zoo, models, name, file):
    folder = model(zoo, name)
    assert (folder / file).stat().st_size < 0.6 * (models / "baseline" / file).stat().st_size
    assert bleu(folder) == pytest.approx(bleu(models / "baseline"), abs=2)


def test_sampling_varies_and_repeats_from_its_seed(zoo):
    first, again = (Translator(model(zoo, "drawing")).translate(LINES[:1] * 20) for _ in "12")
    assert first == again
    assert len(set(first)) > 5


def test_several_samples_give_several_pairs_a_line(zoo):
    pairs = merged(zoo("samples"), "en-de.narrow")
    assert pd.Series([source for source, _ in pairs]).value_counts().max() == 3
    assert len({tuple(pair) for pair in pairs}) > len({source for source, _ in pairs})


def test_closest_hypothesis_is_nearer_the_reference_than_the_likeliest(zoo):
    sources, chosen = zip(*merged(zoo("closest"), "en-de.word"), strict=True)
    scorer = Scorer("de", [list(map(toy.in_german, sources))])
    likeliest = Translator(model(zoo, "word")).translate(sources)
    assert scorer.score("chrf", chosen) > scorer.score("chrf", likeliest)


def test_ensembles_worst_scored_pairs_are_dropped(zoo):
    counts = toy.counts(toy.only(zoo("sure"), "work/merge/en-de.pair.*"))[0]
    assert counts["low score"] == pytest.approx(0.2 * sum(counts.values()), abs=2)


def test_forward_translation_has_real_sources_and_is_no_student(zoo):
    results = zoo("forward")
    sources = {source for source, _ in merged(results, "en-de.baseline")}
    assert len(sources) == 50
    assert sources <= set(toy.sentences(300, 10))
    assert not Translator(results / "en-de/models/forward").info.taught


def test_second_round_is_translated_by_the_first_rounds_reverse_model(zoo):
    results = zoo("rounds")
    assert merged(results, "de-en.rounds.round1")
    info = json.loads((results / "en-de/models/rounds/model.json").read_text())
    real, first, second = info["training"][0]["data"]
    assert first["drawn_each_epoch"] + second["drawn_each_epoch"] == pytest.approx(
        real["pairs"], abs=1
    )


def test_language_model_has_a_perplexity_and_does_not_translate(zoo):
    results = zoo("lm", "prefix", "masked", "elmo", "denoiser")
    scores = table(results).drop("copy")
    assert 5 < scores.perplexity["lm"] < 17  # sixteen words, evenly drawn
    assert scores.perplexity.between(2, 500).all()
    assert scores.bleu.isna().all()
    with pytest.raises(UserError, match="is a language model"):
        Translator(results / "en-de/models/lm")


def test_fusion_at_weight_0_is_no_fusion(zoo):
    folders = [model(zoo, name) for name in ("unfused", "shallow", "word")]
    replace(Translator(folders[2]).info, engine="fairseq").save(folders[2])
    unfused, fused, plain = (Translator(folder).translate(LINES) for folder in folders)
    assert unfused == plain != fused


def test_fusion_weight_is_the_best_on_the_validation_set(zoo, caplog):
    with caplog.at_level("INFO", "stillhouse"):
        info = Translator(model(zoo, "mixed")).info
    tried = [m.replace(":", "").split() for m in caplog.messages if m.startswith("weight ")]
    assert len(tried) == 5
    assert info.fusion_weight == float(max(tried, key=lambda words: float(words[-1]))[1])


def moved(own, theirs, own_part, their_part):
    names = [name for name in own if name.startswith(own_part)]
    assert names
    return [n for n in names if not own[n].equal(theirs[n.replace(own_part, their_part, 1)])]


def test_fused_language_model_moves_only_if_it_is_not_frozen(zoo):
    start = weights(zoo, "lm")
    assert not moved(weights(zoo, "deep"), start, "decoder.fused.", "decoder.")
    # Only its own objective reaches its output layer.
    assert "decoder.fused.output_bias" in moved(
        weights(zoo, "joint"), start, "decoder.fused.", "decoder."
    )


def test_features_are_frozen_and_a_target_costs_nothing_to_translate_with(zoo):
    fed = weights(zoo, "fed")
    assert not moved(fed, weights(zoo, "elmo"), "encoder.features.borrowed.", "encoder.")
    assert fed["encoder.features.project.weight"].any()
    sizes = [(model(zoo, name) / "model.bin").stat().st_size for name in ("imitating", "baseline")]
    assert sizes[0] == sizes[1]


def test_static_embeddings_start_the_table(zoo):
    table = weights(zoo, "vectors")["encoder.stack.embedding.weight"]
    vectors = torch.tensor(np.load(toy.only(zoo("vectors"), "work/embeddings/*/vectors.npy")))
    seen = vectors.any(1)
    assert seen.sum() >= 32
    torch.testing.assert_close(table[seen], vectors[seen])


def test_one_model_translates_both_ways_by_its_tag(zoo):
    results = zoo("both", pairs=BOTH)
    scores = table(results)
    assert len(list(results.glob("work/train/both*"))) == 1
    assert (scores.bleu["both"] > 70).all()
    assert (scores.wrong_language["both"] < 5).all() and (scores.wrong_language["copy"] > 20).all()
    with chdir(results / "de-en/models/both"):
        code = (results / "de-en/models/both/README.md").read_text().split("```")[1]
        scope = {}
        exec(code[6:].replace("THIS_FOLDER", ".").replace("A sentence.", "alt hund läuft ."), scope)
    assert scope["result"][0].hypotheses[0][:2] == ["▁old", "▁dog"]


def test_frozen_weights_do_not_move_and_each_language_has_its_adapter(zoo):
    own, start = weights(zoo, "adapted"), weights(zoo, "both")
    assert all(own[name].equal(weight) for name, weight in start.items())
    first, second = (own[f"decoder.stack.layers.0.adapters.{n}.down.weight"] for n in (0, 1))
    assert first.any() and second.any() and not first.equal(second)


def test_system_without_parallel_data_trains_on_none(zoo):
    info = json.loads((model(zoo, "unsupervised") / "model.json").read_text())
    assert max(data["pairs"] for data in info["training"][0]["data"]) <= 300
