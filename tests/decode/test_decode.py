import json
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
import toy
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.corpus.folder import langs_of, rows_of
from stillhouse.decode import segments, translator
from stillhouse.decode.shards import decode_shard, merge_shards
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.model.folder import read_model_info
from stillhouse.runtime.hardware import Compute

LINES = toy.sentences(200, 99)


class CopyingEngine:
    """Returns its input, but never ends a line with `sun` and spells a line break for `bird`."""

    def __init__(self, *_):
        pass

    def batch_pieces(self, _):
        return 64

    def seed(self, _):
        pass

    def translate(self, batches, _):
        for batch in batches:
            lines = [["<0x0A>" if piece == "▁bird" else piece for piece in line] for line in batch]
            found = [line * 50 if "▁sun" in line else [*line, "</s>"] for line in lines]
            yield [SimpleNamespace(hypotheses=[line]) for line in found]


@pytest.fixture
def copying(monkeypatch, models):
    monkeypatch.setattr(translator, "CTranslate2Engine", CopyingEngine)
    return models / "student"


def share_right(found, lines):
    return sum(a == toy.in_german(b) for a, b in zip(found, lines, strict=True)) / len(lines)


def test_synthetic_pairs_have_the_real_text_on_the_right_side(finished):
    def side(folder, lang):
        return {row[langs_of(folder).index(lang)] for row in rows_of(folder)}

    def real(*names):
        return {
            line for name in names for line in (finished / "data" / name).read_text().split("\n")
        }

    backward = toy.only(finished, "results/toy/work/merge/de-en.baseline.mono")
    distilled = toy.only(finished, "results/toy/work/merge/en-de.teacher.*")
    assert side(backward, "de") <= real("mono.de")
    assert side(distilled, "en") <= real("train.en", "mono.en")
    german, english = zip(*rows_of(backward), strict=True)
    assert share_right(german, english) > 0.8


def test_command_keeps_line_for_line(models):
    lines = ["", *LINES[:100], "   ", "dog\tcat\u2028bird\0", *LINES[100:], ""]
    result = toy.stillhouse(
        "translate", models / "student", stdin="\ufeff" + "\r\n".join(lines) + "\n"
    )
    found = result.stdout.split("\n")[:-1]
    assert len(found) == len(lines)
    assert [found[0], found[101], found[-1]] == ["", "   ", ""]
    assert share_right(found[1:101] + found[103:-1], LINES) > 0.8


def test_missing_translation_is_an_error(copying, monkeypatch):
    whole = CopyingEngine.translate
    monkeypatch.setattr(CopyingEngine, "translate", lambda *given: (b[1:] for b in whole(*given)))
    with pytest.raises(ValueError, match="shorter"):
        Translator(copying).translate(LINES)


def test_line_break_in_the_models_output_stays_in_its_line(copying):
    assert Translator(copying).translate(["red bird dog"]) == ["red dog"]


def test_translate_answers_before_its_input_ends(models):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(toy.command("translate", models / "student"), **pipes) as process:
        for line in LINES[:2]:
            print(line, file=process.stdin, flush=True)
            assert process.stdout.readline().split()[0] in toy.GERMAN
        process.stdin.close()


def decode_in_shards(model, text, folder, shards):
    outs = [folder(f"part{shard}") for shard in range(shards)]
    for shard, out in enumerate(outs):
        decode_shard(out, text, model, shard, shards, 1, Compute())
    return sorted(outs)  # part10 before part2


def test_shards_merge_by_number_and_are_counted(copying, corpus, folder):
    lines = [line for line in LINES if "sun" not in line and "bird" not in line]
    text, out = corpus("text", ["en"], [[line] for line in lines]), folder("merged")
    shards = decode_in_shards(copying, text, folder, 12)
    merge_shards(out, text, shards)
    assert list(rows_of(out)) == [[line, line] for line in lines]
    with pytest.raises(UserError, match="is missing"):
        merge_shards(out, text, shards[1:])
    toy.write(shards[3] / "translations.zst", [])
    with pytest.raises(UserError, match="part11"):
        merge_shards(out, text, shards)


def test_cut_output_never_becomes_training_data(copying, corpus, folder):
    text, out = corpus("text", ["en"], [["red sun"], ["old dog"]]), folder("merged")
    merge_shards(out, text, decode_in_shards(copying, text, folder, 3))
    assert list(rows_of(out)) == [["old dog", "old dog"]]
    assert toy.counts(out)[0]["unfinished translation"] == 1


def test_long_lines_are_split_and_rejoined(models, copying, monkeypatch):
    endless = " ".join(["red dog sees water"] * 400)
    assert Translator(copying).translate([endless]) == [endless]
    monkeypatch.undo()
    paragraph = " ".join([*toy.sentences(300, 5), "old cat sleeps ."])
    (found,) = Translator(models / "teacher").translate([paragraph])
    assert found.endswith("alt katze schläft .")
    assert len(found.split()) > 0.8 * len(paragraph.split()) > 1200


@given(st.lists(st.sampled_from(["▁a", "b", ",", "<0xE2>", "<0x82>"])), st.integers(1, 20))
def test_cutting_loses_nothing(pieces, limit):
    parts = list(segments.cut(pieces, limit))
    assert [piece for part in parts for piece in part] == pieces
    assert max(map(len, parts)) <= limit


def test_other_subwords_are_refused(models, tmp_path):
    model = shutil.copytree(models / "student", tmp_path / "model")
    (model / "spm.model").write_bytes((model / "spm.model").read_bytes().replace(b"hund", b"wolf"))
    result = toy.stillhouse("translate", model, stdin="dog\n")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.endswith("is not the one that it was trained with\n")


@pytest.mark.parametrize("gated", [False, True])
def test_float32_export_equals_fairseqs_greedy_output(project, gated):
    half_learnt = {**toy.LEARNS, "updates": 25}
    toy.build(project, toy.one_system(half_learnt, model={**toy.MODEL, "gated": gated}))
    model = project / "results/toy/en-de/models/baseline"
    converted = Translator(model, beam=1, int8=False).translations(LINES)
    replace(read_model_info(model), engine="fairseq").save(model)
    assert Translator(model, beam=1).translations(LINES) == converted


def test_ensemble_averages_the_probabilities_of_different_models(finished_copy):
    settings = toy.config()
    settings["systems"]["baseline"]["ensemble"] = 2
    del settings["systems"]["teacher"], settings["systems"]["student"]
    computed = toy.build(finished_copy, settings)
    assert [step.rule for step in computed].count("train") == 1  # the first member exists
    ensemble = Translator(finished_copy / "results/toy/en-de/models/baseline")
    assert share_right(ensemble.translate(LINES), LINES) > 0.8

    from fairseq.sequence_generator import EnsembleModel

    members, source, start = ensemble._engine.models, torch.tensor([[300, 2]]), torch.tensor([[2]])
    each = [member(source, None, start)[0][:, -1].softmax(-1) for member in members]
    joint = EnsembleModel(members)
    logs, _ = joint.forward_decoder(start, joint.forward_encoder({"src_tokens": source}), [{}, {}])
    assert not each[0].equal(each[1])
    torch.testing.assert_close(logs.exp(), (each[0] + each[1]) / 2)


def test_export_is_small_and_its_card_runs_without_stillhouse(models, capsys):
    sizes = [(models / name / "model.bin").stat().st_size for name in ("student", "teacher")]
    assert not list((models / "student").glob("*.pt"))
    assert sizes[0] < sizes[1] / 2
    code = (models / "student/README.md").read_text().split("```")[1].removeprefix("python")
    exec(
        code.replace("THIS_FOLDER", str(models / "student")).replace(
            "A sentence.", "old cat sleeps ."
        )
    )
    assert capsys.readouterr().out == "alt katze schläft .\n"


@pytest.mark.parametrize("stored", [{"format": 1}, {"format": 2, "guards": False}])
def test_folders_of_earlier_formats_open(models, tmp_path, stored):
    model = shutil.copytree(models / "teacher", tmp_path / "model")
    info = json.loads((model / "model.json").read_text())
    first_keys = """source target engine weights beam subwords_sha256 usual_pieces most_pieces
        training hub""".split()
    (model / "model.json").write_text(json.dumps({key: info[key] for key in first_keys} | stored))
    assert read_model_info(model) == read_model_info(models / "teacher")
    assert Translator(model).translate(["old cat sleeps ."]) == ["alt katze schläft ."]


def test_paragraph_is_translated_sentence_by_sentence(copying, monkeypatch):
    seen, whole = [], CopyingEngine.translate

    def spy(engine, batches, search):
        seen.extend(line for batch in batches for line in batch)
        return whole(engine, batches, search)

    monkeypatch.setattr(CopyingEngine, "translate", spy)
    text = "Go. See www.a.org/b?Id=c now!\n\nRun."
    assert Translator(copying).translate_text(text) == text
    assert len(seen) == 3


@given(st.text('aB .?!。中"', max_size=30), st.sampled_from(["en", "zh", "th"]))
def test_splitting_into_sentences_loses_nothing(line, lang):
    parts = segments.split_paragraphs([line], lang).get(0, [line])
    assert "".join(parts).replace(" ", "") == line.replace(" ", "")


def test_newer_format_is_refused(models, tmp_path):
    model = shutil.copytree(models / "student", tmp_path / "model")
    (model / "model.json").write_text(json.dumps({"format": 4}))
    with pytest.raises(UserError, match="newer Stillhouse"):
        Translator(model)


def test_translating_and_loading_the_workflow_import_neither_torch_nor_fairseq(models):
    code = f"""
import sys, stillhouse.cli.main, stillhouse.workflow.wiring
stillhouse.cli.main.main(["translate", {str(models / "student")!r}])
assert not {{"torch", "fairseq"}} & set(sys.modules)"""
    result = subprocess.run(
        [sys.executable, "-c", code], input=b"red dog runs .", capture_output=True
    )
    assert (result.returncode, result.stdout.decode()) == (0, "rot hund läuft .\n")


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_an_absent_gpu_says_so(models):
    with pytest.raises(UserError, match="asked for a GPU and sees none"):
        Translator(models / "student", gpu=True)


def test_checkpoint_reads_left_padded_sources_as_fairseq_generate_gives_them(models):
    import torch

    import stillhouse.plugins  # noqa: F401

    # isort: split
    from fairseq.checkpoint_utils import load_model_ensemble

    folder = models / "teacher"
    (model,), _ = load_model_ensemble([str(folder / "checkpoint.pt")], {"data": str(folder)})
    left, right = (model.eval().encoder(torch.tensor([ids])) for ids in ([1, 300, 2], [300, 2, 1]))
    assert torch.equal(left["states"], right["states"])
