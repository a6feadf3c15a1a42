"""Reading the flags of a stock fairseq recipe."""

import shlex

from hypothesis import given
from hypothesis import strategies as st

from stillhouse.config.fairseq_flags import read_flags

VALUES = st.text("ab01 .,(){}:'\"#-", min_size=1).filter(lambda text: not text.startswith("-"))
FLAGS = st.dictionaries(st.sampled_from(["--lr", "--adam-betas", "--eval-bleu-args"]), VALUES)


@given(FLAGS, st.sampled_from([" ", " \\\n    ", " \\ ", "\t", " \\\r\n", "  # why\n"]))
def test_pasted_command_and_mapping_give_the_words_that_a_shell_would(flags, between):
    flags = {"--max-update": "9", **flags}
    words = [word for pair in flags.items() for word in pair]
    pasted = between.join(["fairseq-train", *map(shlex.quote, words)])
    assert read_flags(pasted, {}) == words
    assert read_flags({key[2:].replace("-", "_"): each for key, each in flags.items()}, {}) == words


def test_switch_in_a_mapping_is_given_or_left_out():
    assert read_flags({"fp16": True, "amp": False, "patience": 2}, {}) == [
        "--fp16",
        "--patience",
        "2",
    ]


def test_fine_tuning_defaults_give_way_to_the_flags():
    flags = read_flags("--optimizer nag --max-update=5", {"arch": "lstm"})
    assert "--lr-scheduler" in flags
    assert not {"adam", "--adam-betas", "--max-epoch"} & set(flags)
