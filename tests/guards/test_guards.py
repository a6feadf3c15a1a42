"""What the user gets from a model that makes each kind of mistake."""

import re
from collections import Counter
from random import Random
from xml.etree import ElementTree

import pytest
import toy
from echo import echoing
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.corpus.folder import rows_of
from stillhouse.decode import shards
from stillhouse.decode.engine import Search
from stillhouse.decode.translation import Verdict
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute

LONG = {"usual_pieces": 500, "most_pieces": 500}
EVERY_MODEL = pytest.mark.parametrize("taught", [None, "stand-ins", "copying"])


def translated(folder, line, reply=None, **changes):
    translator, _ = echoing(folder, reply, **LONG | {"taught": "copying"} | changes)
    return translator.translate([line])[0].replace("\xa0", " ").replace("\u202f", " ")


def word_for_word(text):
    return re.sub("[a-z]+", lambda word: toy.WORDS.get(word[0], word[0]), text)


def careless(text):
    """Translate, and lose every tag and placeholder, and each number of over two digits."""
    return word_for_word(re.sub(r"<[^>]*>|%\S+|\d[\d.,]+\d", "", text))


@EVERY_MODEL
@pytest.mark.parametrize(
    ("way", "line", "wanted"),
    [
        ("en-de", "it has 4,096 lines and 2.5 GB", "it has 4.096 lines and 2,5 GB"),
        ("en-de", "at most 2.5GB, or 1,234,567.50", "at most 2,5GB, or 1.234.567,50"),
        ("en-fr", "it has 4,096 lines", "it has 4 096 lines"),
        ("en-de-CH", "it has 4,096 lines", "it has 4'096 lines"),
        ("en-hi", "1,234,567", "12,34,567"),
        ("de-en", "es hat 4.096 und 2,5", "es hat 4,096 und 2.5"),
        ("en-de", "it is -1.5 or 2 200 112", "it is -1,5 or 2 200 112"),
        ("en-de", "use Python 3.11, version 2.5, gcc-4.8 or 1.2.3", None),
        ("en-de", "2.1 Getting started at 192.168.0.1", None),
        ("en-de", "the Apple 2.5 GB or USD 1.50", "the Apple 2,5 GB or USD 1,50"),
        ("en-de", "Python 3.11 in use", None),
        ("en-de", "The 1.6 l engine", "The 1,6 l engine"),
        ("en-de", "€19.99", "19,99 €"),
        ("en-tr", "12.5%", "%12,5"),
        ("tr-en", "%5", "5%"),
        ("en-shp", "it has 4,096 lines", None),
        ("en-zh", "2.5 million", "250万"),
        ("ja-en", "200万", "2 million"),
    ],
)
def test_number_is_written_as_the_target_language_writes_it(english, taught, way, line, wanted):
    source, target = way.split("-", 1)
    found = translated(english, line, source=source, target=target, taught=taught)
    assert found.replace("’", "'") == (wanted or line)


@pytest.mark.parametrize(
    ("target", "line", "reply"),
    [
        ("de", "It has 4,096 lines.", "Es hat 4096 Zeilen."),
        ("de", "the 21st attempt", "der 21. Versuch"),
        ("de", "It ends at 10:30pm.", "Es endet um 22.30 Uhr."),
        ("de", "Due 12/25/2020", "Fällig am 25.12.2020"),
        ("de", "pages 10-15", "Seiten 10 bis 15"),
        ("de", "It rose 15%.", "Es stieg um 15 Prozent."),
        ("de", "It costs $2.5 million.", "Es kostet 2,5 Millionen Dollar."),
        ("es", "It has 2.5 billion users.", "Tiene 2500 millones de usuarios."),
        ("zh", "It has 2 million users.", "它有200万用户。"),
        ("ru", "Delete 5 files?", "Удалить 5 файлов?"),
        ("ru", "It has 2.5GB.", "Есть 2,5 ГБ."),
        ("ar", "It has 2.5 units.", "لديه ٢٫٥ وحدة."),
        ("de", "five files", "5 Dateien"),
        ("de", "Move %(a)s to %(b)s", "Nach %(b)s mit %(a)s"),
        ("de", "<b>red</b> and <i>old</i> dog", "<i>alter</i> und <b>roter</b> Hund"),
    ],
)
def test_right_translation_is_decoded_once_and_left_alone(english, target, line, reply):
    translator, read = echoing(english, reply, taught="copying", target=target, **LONG)
    assert (translator.translate([line]), read, translator.repaired) == ([reply], [line], 0)


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("The limit is 2.5GB.", "Das Limit ist 25."),
        ("The limit is 2.5GB.", "Das Limit ist 2,5."),
        ("The value is -5.", "Der Wert ist 5."),
        ("It rose 15%.", "Es stieg um 15."),
        ("It costs €19.99.", "Es kostet 19,99."),
        ("128 characters", "12318 Zeichen"),
        ("It has 5 or 5 files.", "Es hat 5 Dateien."),
        ("Delete 1 file.", "1 1 Datei löschen."),
        ("It has 2 200 112 files.", "Es hat 2 112 200 Dateien."),
        ("It ends at 10:30am.", "Es endet um 1030:"),
        ("Use v2.14.3 now.", "Nimm 14.3."),
        ("Use Python 3.11 now.", "Nimm Python 3,11."),
        ("%s has %d files", "%d Dateien hat %s"),
        ("%s is full", "%s ist 100% voll"),
        ("It is full", "%s ist voll"),
        ("the café", "das Kaf\ufffd"),
        ("Click <b>Save</b>.", "Klicken <b> </b> speichern."),
        ("a <b>red <i>dog</i></b>", "ein <b>roter <i>Hund</b></i>"),
        ("Run <code>make all</code> now", "Nun <code>mache alle</code>"),
    ],
)
def test_wrong_translation_is_noticed(english, line, reply):
    translator, _ = echoing(english, reply, taught="copying", **LONG)
    assert translator.translate([line]) != [reply]
    assert (translator.lines, translator.repaired) == (1, 1)


def test_only_the_line_that_fails_is_decoded_again_and_its_small_number_is_still_read(english):
    translator, read = echoing(english, careless, taught="copying", **LONG)
    found = translator.translations(["red dog 12", "5 cat sees 4,096"])
    assert [(each.text, each.verdict) for each in found] == [
        ("rot hund 12", Verdict.PASSED),
        ("5 katze sieht 4.096", Verdict.REPAIRED),
    ]
    assert read[2:] == ["5 cat sees \x01"]


@EVERY_MODEL
def test_many_numbers_keep_their_places_when_the_model_reorders(english, taught):
    def backwards(text):
        return " ".join(reversed(careless(text).split()))

    words = toy.ENGLISH[:12]
    line = ", ".join(f"{word} {1000 + n}" for n, word in enumerate(words))
    found = translated(english, line, backwards, taught=taught).replace(",", "")
    assert all(f"{1000 + n} {toy.WORDS[word]}" in found for n, word in enumerate(words))


@EVERY_MODEL
@pytest.mark.parametrize(
    "line",
    [
        "<b>red</b>",
        'dog sees <a href="/x?a=1">small <i>old</i> cat</a> runs .',
        "<p>Tree runs. <b>Sun sleeps. Tree</b> sees cat.</p>",
        "<li>old<br/>cat <b></b> sees %(name)s",
    ],
)
def test_lost_tags_go_around_the_words_that_they_held(english, taught, line):
    wanted = "".join(
        part if part[:1] in "<%" else word_for_word(part)
        for part in re.split(r"(<[^>]*>|%\S+)", line)
    )
    assert translated(english, line, careless, taught=taught) == wanted


def test_numbers_that_meet_do_not_become_one(english):
    def reply(text):
        return careless(text.replace(" cat sees", ""))

    assert translated(english, "dog 200 cat sees 400", reply) == "hund 200, 400"


def test_word_that_the_model_copies_because_of_its_tags_is_translated(english):
    def reply(text):
        return word_for_word(text).replace(">katze<", ">cat<")

    assert translated(english, "dog sees <b>cat</b> .", reply) == "hund sieht <b>katze</b> ."


def test_code_element_is_not_translated(english):
    line = "dog sees <code>red cat %s</code>"
    assert translated(english, line, word_for_word) == "hund sieht <code>red cat %s</code>"


def test_sentences_are_found_between_tags(english):
    translator, read = echoing(english, taught="copying", **LONG)
    translator.translate(['<b>Dog runs.</b> <i title="A cat. The sun">Cat sleeps.</i>'])
    assert sorted(read) == ["Cat sleeps.", "Dog runs."]


@pytest.mark.parametrize(
    ("line", "reply", "read", "wanted"),
    [
        ("_Save as…", "Unter speichern…", "Save as…", "Unter _speichern…"),
        ("&Open", "Laden", "Open", "&Laden"),
        ("Cu_t", "Text ausschneiden", "Cut", "_Text ausschneiden"),
        ("E&xit %s", "%s Box", "Exit %s", "%s Bo&x"),
        ("_Save…", "保存…", "Save…", "保存(_S)…"),
        ("Set file_name", "Setze file_name", "Set file_name", "Setze file_name"),
        ("AT&T calls", "AT&T ruft", "AT&T calls", "AT&T ruft"),
        ("DELETE %(count)s", "%(count)s löschen", "Delete %(count)s", "%(count)s LÖSCHEN"),
    ],
)
def test_access_keys_and_capitals_are_put_back(english, line, reply, read, wanted):
    translator, seen = echoing(english, reply, taught="copying")
    assert (translator.translate([line]), seen) == ([wanted], [read])


KEPT = ["%s", "%d", "%(n)s", "{x}", "$y", "https://a.org/b", "v1.2", "1234", "<br/>", "🦉"]
JUNK = [*KEPT, *"<b> </b> < > % { } 7 71 x & \x01 \x02 \x05 \x06 \x0e \U000f0000".split(" ")]
texts = st.recursive(
    st.sampled_from([*KEPT, "dog", "cat", "red", ","]),
    lambda inner: (
        st.lists(inner, min_size=1, max_size=6).map(" ".join) | inner.map("<b>{}</b>".format)
    ),
    max_leaves=25,
)


@EVERY_MODEL
@given(line=texts, seed=st.integers(0, 10**6))
def test_each_span_comes_back_once_whatever_the_model_writes(english, taught, line, seed):
    random = Random(seed)

    def reply(text):
        words = [*careless(text).split(), *random.choices(JUNK, k=random.randrange(4))]
        words = [*random.sample(words, random.randint(0, len(words))), "hund"]
        return "".join(word + random.choice(["", " ", " "]) for word in words)

    translator, _ = echoing(english, reply, taught=taught, **LONG)
    for (found,) in translator.candidates([line], Search(2, keep=2)):
        text = found.text
        assert min(text) >= " "
        assert all(text.count(each) == line.count(each) for each in KEPT[:6])
        assert all(text.count(each) >= line.count(each) for each in KEPT)
        assert re.findall("%[sd]", text) == re.findall("%[sd]", line)
        if "<" in line:
            tags = [
                Counter(each.tag for each in ElementTree.fromstring(f"<p>{side}</p>").iter())
                for side in (line, text.replace("&", ""))
            ]
            assert tags[0] == tags[1]


def test_long_list_is_checked_in_parts_and_endless_nesting_is_refused(english):
    line = " ".join(f"dog {number}" for number in range(1000, 3000))
    assert translated(english, line, word_for_word) == line.replace("dog", "hund")
    with pytest.raises(UserError, match="tags in one sentence"):
        translated(english, "<b>a " * 2000 + "</b>" * 2000)


def test_synthetic_pair_that_cannot_be_repaired_is_dropped_and_counted(
    english, corpus, folder, monkeypatch
):
    translator, _ = echoing(
        english,
        lambda text: re.sub("zebra \x05", "Zebra", careless(text)),
        taught="copying",
        **LONG,
    )
    monkeypatch.setattr(shards, "Translator", lambda *_, **__: translator)
    text, shard = corpus("text", ["en"], [["red dog"], ["dog %s"], ["zebra %s"]]), folder("shard")
    shards.decode_shard(shard, text, english, 0, 1, 1, Compute())
    shards.merge_shards(merged := folder("merged"), text, [shard])
    assert [list(row) for row in rows_of(merged)] == [
        ["red dog", "rot hund"],
        ["dog %s", "hund %s"],
    ]
    assert toy.counts(merged)[0]["lost a number, placeholder or tag"] == 1


def test_released_student_keeps_what_it_lost(real_data):
    translator = Translator(real_data.parent / "released/f611fbd-demo-student")
    wanted = {
        "The file has 4,096 lines.": "4.096",
        "The limit is 2.5GB.": "2,5GB",
        "The value is -5.": "Der Wert ist -5.",
        "<b>Save</b>": "<b>Speichern</b>",
        "Page %1 of %2": "Seite %1 von %2",
        "Save the file.": "Datei",
    }
    assert translator.info.taught == "stand-ins"
    for found, part in zip(translator.translate(list(wanted)), wanted.values(), strict=True):
        assert part in found
