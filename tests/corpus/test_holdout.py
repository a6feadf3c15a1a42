"""Validation and test sets that are taken from a corpus."""

import pytest
import toy

from stillhouse.corpus.folder import rows_of
from stillhouse.corpus.holdout import hold_out


@pytest.mark.parametrize("repeated", ["de", "en"])
def test_sets_share_no_sentence_where_a_source_has_two_translations(project, repeated):
    other, lines = "en" if repeated == "de" else "de", toy.sentences(150, 0)
    text = {"en": lines, "de": list(map(toy.in_german, lines))}
    toy.write(project / f"data/train.{repeated}", text[repeated] * 2)
    toy.write(project / f"data/train.{other}", text[other] + [f"also {x}" for x in text[other]])
    held = {"holdout": "real", "size": 30, "min_words": 1}
    config = toy.one_system() | {"valid": held, "tests": {"a": held, "b": held}}
    config["clean"]["skip"] = ["unlikely pair"]
    toy.build(project, config, until="deduplicate")
    sets = [list(rows_of(folder)) for folder in project.glob("results/toy/work/hold_out/*.de-en")]
    assert list(map(len, sets)) == [30] * 3
    sentences = [{cell for row in rows for cell in row} for rows in sets]
    assert sum(map(len, sentences)) == len(set().union(*sentences))


def test_length_is_in_characters_where_neither_language_has_spaces(corpus, folder):
    rows = [[f"これは{n}番目の文です。", f"这是第{n}个句子。"] for n in range(100)]
    short = [[f"猫{n}", f"狗{n}"] for n in range(100)]
    hold_out(out := folder("out"), [corpus("all", ["ja", "zh"], short + rows)], 20, 5, "test")
    assert [row in rows for row in rows_of(out)] == [True] * 20
