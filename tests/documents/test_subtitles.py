import re

import pytest
from fake_models import Capitals, Wild
from hypothesis import given
from hypothesis import strategies as st

from stillhouse import UserError, translate_document


def srt(*cues, pause=0):
    times = (
        f"00:00:{n * (pause + 1):02},000 --> 00:00:{n * (pause + 1) + 1:02},000" for n in range(9)
    )
    return "".join(f"{n}\n{next(times)}\n{cue}\n\n" for n, cue in enumerate(cues, 1))


def vtt(*cues):
    return "WEBVTT\n\nNOTE not this\n\n" + srt(*cues).replace(",000", ".000")


def test_a_sentence_over_lines_and_cues_is_translated_whole_and_shared_out():
    sentence = "I think that we should go to London tomorrow."
    known = {sentence: "Ich denke, dass wir morgen nach London fahren sollten."}
    cues = ["{\\an8}<i>I think that\nwe should go to</i>", "London tomorrow. Yes."]
    assert Capitals(known).document(srt(*cues), "srt") == srt(
        "{\\an8}<i>Ich denke,\ndass wir morgen nach</i>", "London fahren sollten. YES."
    )


@pytest.mark.parametrize(
    ("cues", "sentences"),
    [
        (["- Are you\n- no idea"], ["Are you", "no idea"]),
        (["Ask Mr.\nSmith."], ["Ask Mr. Smith."]),
        (["Stop.", "Go on."], ["Stop.", "Go on."]),
        (["I was...", "...there."], ["I was... ...there."]),
        (["[door opens]", "who is it?"], ["[door opens]", "who is it?"]),
        (["LONDON, 1942", "Run!"], ["LONDON, 1942", "Run!"]),
        (["First line", "Second line", "goes on"], ["First line", "Second line goes on"]),
        (["It is <b>very</b>\ngood."], ["It is <g1>very</g1> good."]),
    ],
)
def test_where_a_sentence_ends(cues, sentences):
    model = Capitals()
    assert model.document(srt(*cues), "srt") == srt(*map(model.guess, cues))
    assert sorted(model.given) == sorted(sentences)


def test_no_sentence_runs_over_a_long_pause_or_to_another_speaker():
    model = Capitals()
    model.document(srt("so I", "went", pause=9), "srt")
    model.document(vtt("<v Ann>and", "<v Ann>then", "<v Bob>what"), "vtt")
    assert sorted(model.given) == ["and then", "so I", "went", "what"]


def test_a_short_translation_leaves_no_cue_empty():
    result = Capitals({"thank you very much": "danke"}).document(
        srt("thank\nyou", "very much"), "srt"
    )
    assert result == srt("danke", "danke")


def test_text_without_spaces_is_shared_out_too():
    model = Capitals({"we go there tomorrow": "我们明天去那里"}, target="zh")
    assert model.document(srt("we go there", "tomorrow"), "srt") == srt("我们明天", "去那里")


def test_webvtt_keeps_time_stamps_and_escapes_and_repeats_a_rolling_line():
    model = Capitals({"cats & dogs": "Katzen & Hunde", "a <b> tag": "ein <b> Tag"})
    cues = ["cats<00:00.500><c> &amp; dogs</c>", "cats &amp; <c.red>dogs</c>\n- a &lt;b&gt; tag"]
    assert model.document(vtt(*cues), "vtt") == vtt(
        "Katzen<00:00.500><c> &amp; Hunde</c>", "Katzen &amp; <c.red>Hunde</c>\n- ein &lt;b&gt; Tag"
    )


@given(st.integers(), st.sampled_from([srt, vtt]))
def test_the_model_cannot_add_a_cue_or_a_tag(seed, write):
    text = write("<i>We went\nto the</i>", "very <b>big</b> house.", "- Yes.\n- No.")
    result = Wild(seed).document(text, write.__name__)
    assert re.findall(r".*\n.*-->.*\n(?=.)", result) == re.findall(r".*\n.*-->.*\n(?=.)", text)
    assert result.count("\n\n") == text.count("\n\n")
    assert sorted(re.findall(r"</?[a-zA-Z]+|\{\\", result)) == ["</b", "</i", "<b", "<i"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (srt("a", "b").replace("01,000 -->", "01,000 ->"), "line 6: expected a cue's timing"),
        ("1\n00:01 --> 5\na\n", "line 2: not a valid timing"),
        ("Just some text.\n", "line 1: expected a cue's timing"),
    ],
)
def test_a_damaged_timing_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        Capitals().document(text, "srt")


def test_real_subtitles_keep_their_timings_and_markup(real_data):
    for path in sorted((real_data / "formats/subtitles").iterdir()):
        files = path.read_bytes(), translate_document(Wild(1), path.read_bytes(), path.suffix)
        before, after = (data.decode("utf-16" if "16" in path.name else "utf-8") for data in files)
        assert before != after
        for kept in (r".*-->.*", r"</?[a-z][^<>\n]*>|<[\d:.]+>"):
            assert sorted(re.findall(kept, after)) == sorted(re.findall(kept, before))
