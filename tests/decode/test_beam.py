"""Beam search follows its leading hypothesis to the end, on both engines."""

import math
import shutil
from dataclasses import replace

import pytest
import toy

from stillhouse.decode.engine import Search
from stillhouse.decode.translator import Translator
from stillhouse.model.folder import read_model_info

LINES = toy.sentences(300, 21)
ENGINES = ["ctranslate2", "fairseq"]


def on_engine(model, engine, tmp_path):
    folder = shutil.copytree(model, tmp_path / engine)
    replace(read_model_info(folder), engine=engine).save(folder)
    return Translator(folder, int8=False)


@pytest.fixture(scope="module")
def confident(tmp_path_factory):
    """A model so sure of each word that ending the line is among its next best choices."""
    folder = tmp_path_factory.mktemp("confident")
    toy.write_data(folder)
    toy.build(folder, toy.one_system({**toy.LEARNS, "weight_decay": 0.5, "label_smoothing": 0}))
    return folder / "results/toy/en-de/models/baseline"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("beam", [2, 4])
def test_beam_is_not_ended_by_unlikely_early_endings(confident, tmp_path, engine, beam):
    translator = on_engine(confident, engine, tmp_path)
    (greedy,), (searched,) = (
        translator.candidates(LINES, Search(size, scores=True)) for size in (1, beam)
    )
    assert [each.text for each in greedy] == list(map(toy.in_german, LINES))
    assert [each.text for each in searched] == [each.text for each in greedy]
    assert [each.score for each in searched] == pytest.approx([e.score for e in greedy], abs=1e-3)


def test_engines_find_the_same_hypotheses_in_the_same_order(confident, tmp_path):
    search = Search(4, keep=2, scores=True)
    one, other = (on_engine(confident, e, tmp_path).candidates(LINES, search) for e in ENGINES)
    assert [each.text for each in one[1]] == [each.text for each in other[1]]
    assert all(best.score >= second.score > -math.inf for best, second in zip(*one, strict=True))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("spare", [-1, 2])
def test_line_gets_the_same_translation_alone_and_in_a_batch(
    confident, tmp_path, monkeypatch, engine, spare
):
    """The length limits are made so tight that hypotheses run into them."""
    for module in ("engine", "fairseq_engine", "translator"):
        name = f"stillhouse.decode.{module}.output_limit"
        monkeypatch.setattr(name, lambda source: len(source) + spare)
    translator, lines = on_engine(confident, engine, tmp_path), LINES[:60]
    together = translator.translations(lines)
    alone = [translator.translations([line])[0] for line in lines]
    assert [each[:2] for each in together] == [each[:2] for each in alone]
    assert {each.finished for each in together} == {spare > 0}
