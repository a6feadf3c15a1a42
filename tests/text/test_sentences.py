"""Splitting lines into sentences, for crawling and for translating."""

import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import sentences as benchmark
from stillhouse.decode.segments import split_paragraphs
from stillhouse.text.sentences import joined, sentences, sentences_or_clauses


@pytest.mark.parametrize(
    ("lang", "parts", "space"),
    [
        ("en", ["Dr. Smith came at 3 p.m. today.", "Why?"], " "),
        ("de", ["Das war z. B. am 3. Mai.", "Warum?"], " "),
        ("ja", ["今日は晴れです。", "明日は雨ですか？"], ""),
        ("zh-Hans", ["今天天气很好。", "明天呢？"], ""),
        ("hi", ["मैं घर जा रहा हूँ।", "तुम कहाँ हो?"], " "),
        ("ar", ["أين المحطة؟", "إنها هناك."], " "),
        ("th", ["วันนี้ฉันอยากไปห้องสมุดเพื่ออ่านหนังสือกับเพื่อนของฉัน", "พรุ่งนี้ฉันจะอยู่บ้านทั้งวัน"], " "),
        ("ur", ["آج موسم اچھا ہے۔", "ہم باہر جائیں گے۔"], " "),
        ("hy", ["Այսօր եղանակը լավն է։", "Մենք դուրս ենք գալիս:", "Լավ է:"], " "),
        ("am", ["ዛሬ አየሩ ጥሩ ነው።", "ወደ ውጭ እንሄዳለን፡፡", "ጥሩ ነው።"], " "),
        ("el", ["Πού είναι ο σταθμός;", "Είναι εκεί."], " "),
        ("my", ["ဒီနေ့ ရာသီဥတု ကောင်းတယ်၊ နေသာတယ်။", "အပြင်သွားမယ်။"], " "),
        ("km", ["ថ្ងៃនេះអាកាសធាតុល្អ។", "យើងចេញទៅក្រៅ។"], " "),
        ("bo", ["དེ་རིང་གནམ་གཤིས་ཡག་པོ་ཞེ་དྲགས་རེད།", "ང་ཚོ་ཕྱི་ལོགས་ལ་འཆམ་འཆམ་འགྲོ་གི་ཡིན།"], " "),
        ("ka", ["დღეს კარგი ამინდია.", "გარეთ გავდივართ."], " "),
        ("hi", ["वह घर पर है.", "डॉ. शर्मा बाहर हैं।"], " "),
        ("ko", ["오늘은 날씨가 좋다.", "2019년에는 추웠다."], " "),
        ("de", ["Er kam 2019.", "Es war ein guter Tag.", "»Wirklich?«", "»Ja.«"], " "),
        ("fr", ["« Il pleut. »", "Pourquoi ?", "C'est l'hiver."], " "),
        ("es", ["Llueve.", "¿Por qué?", "¡Es invierno!"], " "),
        ("en", ["I saw Tom.", "He is 19.", "It is true.[1]", '"Go. Now."', "We went."], " "),
        ("en", ["The file was saved.", "It takes 5 km.", "So do I!", "Fine."], " "),
    ],
)
def test_sentences_in_every_script(lang, parts, space):
    line = joined(parts, lang)
    assert line == space.join(parts)
    assert sentences(line, lang) == parts
    assert split_paragraphs(["", line], lang) == {1: parts}


@pytest.mark.parametrize("space", ["\xa0", "\xa0 ", "\u3000", "\u2009"])
def test_any_space_can_follow_a_sentence(space):
    parts = [f"Ask{space}Dr.{space}Lee today.", "She knows."]
    assert sentences(space.join(parts), "en") == parts


@pytest.mark.parametrize(
    ("lang", "line"),
    [
        ("de", "Im 19. Jahrhundert wuchs die Stadt."),
        ("deu_Latn", "Er spielt seit dem 3. 5. 2020 für 2 Mio. Euro beim 1. FC Köln."),
        ("nb", "Han kom 17. mai til byen."),
        ("hu", "Ekkor II. Erzsébet uralkodott."),
        ("sr", "Дошао је 2010. године."),
        ("fr", "M. Durand arrive."),
        ("fr", "Voici Mme. Durand et J.-P. Sartre."),
        ("en", "Use approx. 5 files."),
        ("en", "1. Open the file."),
        ("en", "B.5. The User Space"),
        ("en", "Chapter\xa02.\xa0Packages"),
        ("en", '"Why?" Tom asked the U.S. Navy at Yahoo! Japan.'),
        ("en", "See www.a.org/b?Id=c.Html (it is new. Really) and wait... Tom."),
        ("en", "The rule is this: Never guess; Always ask."),
        ("ru", "Он живёт в г. Москве на ул. Ленина."),
        ("zu", "UDkt. Lee noMnu. Rudd bafikile."),
        ("ar", "وصل د. أحمد أمس."),
        ("hy", "Նա եկավ ժամը 11։00-ին։"),
        ("am", "በሰዓት 5 ኪ.ሜ ሄደ፡ ተመለሰ።"),
        ("ja", "「明日は雨だ。」と彼は言った。"),
        ("th", "เครื่องบินตกลงบนรันเวย์เมื่อเวลาประมาณ 09.30 น. ตามเวลาท้องถิ่น และเกิดการระเบิดขึ้นที่สนามบิน"),
    ],
)
def test_one_sentence_stays_whole(lang, line):
    assert sentences(line, lang) == [line]


def test_thai_is_cut_at_more_spaces_for_the_aligner():
    parts = ["นักวิจัยชั้นนำกล่าวว่าสิ่งนี้อาจทำให้มีการตรวจหามะเร็ง", "ซึ่งอัตราการรอดชีวิตยังต่ำมาก"]
    assert sentences_or_clauses(" ".join(parts), "th") == parts
    assert sentences(" ".join(parts), "th") == [" ".join(parts)]


pieces = [*"aB1 .?!;:。।።፡།中と\"«»()'ก\u0301\u200b", ". ", " Word", "ครับ ", "ནུག ", "Dr"]


@given(
    st.lists(st.sampled_from(pieces), max_size=40).map("".join),
    st.sampled_from(["en", "de", "zh", "th", "el", "am", "dz", "bo", "xyz"]),
)
def test_nothing_is_lost_and_translating_splits_as_crawling_does(line, lang):
    parts = sentences(line, lang)
    assert "".join(parts).replace(" ", "") == line.replace(" ", "")
    assert split_paragraphs([line], lang) == ({0: parts} if len(parts) > 1 else {})


@pytest.mark.parametrize("unit", ["Word. ", ".", "(Ab. ", '"', "A. ", ". » "])
def test_time_is_linear_in_the_length_of_a_line(unit):
    started = time.process_time()
    sentences(unit * 30_000, "en")
    assert time.process_time() - started < 5


def test_ordinary_lines_load_no_abbreviation_lists():
    code = """
import sys
from stillhouse.text.sentences import sentences
assert len(sentences("Mr. Smith paid 2.5 dollars at 3 p.m. today.", "en")) == 1
assert "sentencex" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", ["flores", "ntrex"])
def test_false_cuts_are_under_one_percent_and_few_cuts_are_missed(real_data, name):
    ours, theirs = (
        benchmark.errors_by_language(name, split)
        for split in (sentences, benchmark.sentencex_alone)
    )
    assert {lang: each.false for lang, each in ours.items() if each.false >= 1} == {}
    assert sum(e.missed for e in ours.values()) <= sum(e.missed for e in theirs.values())
