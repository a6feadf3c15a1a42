from contextlib import suppress

import pytest
from fake_models import Capitals, Wild
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from resiliparse.parse.html import HTMLTree

from benchmarks import handbook
from stillhouse import UserError, translate_document
from stillhouse.documents.html_tree import parse

PAGE = """<!DOCTYPE html>
<html lang=en><head><meta charset="utf-8"><title>Cats &amp; <b> dogs</title>
<script>if (a<b) say("<p>hello")</script></head>
<body><p class=a>Click <a href='/x?a=1&b=2' title=Go>the <b>red</b> button</a> or run
  <code>ls -l</code>. Write &lt;b&gt; or &lt;x1/&gt;.<img src=a.png alt="A cat"/>
<ul><li>One<li translate=no>Acme <i>Corp</i><li>Two<br>Three</ul><!-- a note --></body></html>
"""


def structure(page):
    """Each element with its parent and attributes, as a browser's parser finds them."""
    return sorted(
        (
            node.tag,
            node.parent.tag,
            [(k, node[k] * (k not in ("lang", "alt", "title", "content"))) for k in node.attrs],
        )
        for node in HTMLTree.parse(page).document.query_selector_all("*")
    )


def test_only_text_labels_and_the_language_change():
    model = Capitals()
    assert (
        model.document(PAGE, "html")
        == """<!DOCTYPE html>
<html lang="de"><head><meta charset="utf-8"><title>CATS &amp; &lt;b&gt; DOGS</title>
<script>if (a<b) say("<p>hello")</script></head>
<body><p class=a>CLICK <a href='/x?a=1&b=2' title="GO">THE <b>RED</b> BUTTON</a> OR RUN \
<code>ls -l</code>. WRITE &lt;b&gt; OR &lt;x1/&gt;.<img src=a.png alt="A CAT"/>
<ul><li>ONE<li translate=no>Acme <i>Corp</i><li>TWO<br>THREE</ul><!-- a note --></body></html>
"""
    )
    assert "Click <g1>the <g2>red</g2> button</g1> or run <x3/>." in model.given


@pytest.mark.parametrize(
    "expected",
    [
        "<pre>keep <b>this</b>\n  too</pre><style>p {}</style>",
        '<iframe title="NAME">keep</iframe><textarea placeholder="NAME">keep</textarea>',
        '<div translate="no" title="keep">keep <p translate="yes">TEXT</p> keep</div>',
        '<p translate="no">keep<p>TEXT <span class="a notranslate">keep</span>',
        '<table><tr><td translate="no">keep<td>TEXT<tr><td>TEXT</table>',
        '<p>HE SAID <q lang="fr">oui</q></p>',
        '<input type="submit" value="SEND"><input value="keep" aria-label=\'NAME\'>',
        '<meta name="description" content="TEXT"><meta name="viewport" content="width=1">',
        '{% if user %}<p>HELLO {{ user.name|default:"x" }} AT &product;</p>{% endif %}',
        '<?xml version="1.0"?><p><a id="x"/>TEXT<br />\n</p><p>&copy; 2020</p>',
        "<b><i>BADLY</b> NESTED</i> <font>NEVER CLOSED",
    ],
)
def test_what_is_translated_and_what_is_not(expected):
    assert Capitals().document(expected.lower(), "html") == expected


def test_tags_move_with_their_words_and_a_lost_one_is_kept_in_place(caplog):
    known = {"a <g1>red</g1> car": "une voiture <g1>rouge</g1>", "a <g1>blue</g1> car": "une auto"}
    page = "<p>a <b><i>red</i></b> car</p><p>a <b>blue</b> car</p>"
    assert Capitals(known).document(page, "html") == (
        "<p>une voiture <b><i>rouge</i></b></p><p>A <b>BLUE</b> CAR</p>"
    )
    assert "1 sentences were translated in pieces" in caplog.text


def test_a_tag_that_the_model_makes_up_is_dropped_or_stays_text():
    assert Capitals({"yes": "ja<x7/><hr>"}).document("<p>yes", "html") == "<p>ja&lt;hr&gt;"


def test_the_model_reads_sentences_without_the_tags_around_them():
    model = Capitals()
    page = (
        "<p><b>Stop. <code>ls</code> is<br>\nhere.</b></p><a>Home</a> | <a>Help</a> | <a>Home</a>"
    )
    model.document(page, "html")
    assert sorted(model.given) == ["<x1/> is<x2/> here.", "Help", "Home", "Stop."]


def test_the_language_and_direction_are_those_of_the_target():
    page = '<html xml:lang="en" lang="en-GB"><p lang="en">a</p></html>'
    assert Capitals(target="heb").document(page, "xhtml") == (
        '<html dir="rtl" xml:lang="he" lang="he"><p dir="rtl" lang="he">A</p></html>'
    )


@given(st.integers())
def test_a_browser_finds_the_same_structure_whatever_the_model_writes(seed):
    assert structure(Wild(seed).document(PAGE, "html")) == structure(PAGE)


@given(
    st.lists(
        st.sampled_from([*"<>/&;\"'=! \n\r-ab", "<p>", "</p>", "<b", "<!--", "-->", "<title>"])
    )
)
def test_any_page_is_written_back_exactly_or_refused(pieces):
    text = "".join(pieces)
    with suppress(UserError):
        assert str(parse(text, "a.html")) == text
        Capitals().document(text, "html")


@pytest.mark.parametrize(
    ("head", "encoding", "expected"),
    [
        ('<meta charset="windows-1252">', "cp1252", "Café &#1071;"),
        ("", "utf-16", "Café Я"),
        ("", "utf-8", "Café Я"),
    ],
)
def test_a_page_keeps_its_encoding(head, encoding, expected):
    result = translate_document(Capitals({"é": "Café Я"}), f"{head}<p>é".encode(encoding), "html")
    assert result == f"{head}<p>{expected}".encode(encoding)


def test_an_ascii_page_that_names_no_encoding_stays_ascii():
    assert Capitals({"a": "ä"}).document("<html>a", "html") == '<html lang="de">&#228;'


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ('<p>a\n<a href="x', "line 2: a tag, comment or script begins here and never ends"),
        ("<p>a<script>b", "never ends"),
        ("<b>a" * 10_000, "nest over 200 deep"),
    ],
)
def test_a_page_cut_short_or_nested_too_deep_is_refused(page, message):
    with pytest.raises(UserError, match=message):
        Capitals().document(page, "html")


def test_the_deepest_page_allowed_is_translated():
    page = "<b>a " * 199 + "</b>" * 199
    assert structure(Wild(0).document(page, "html")) == structure(page)


@pytest.mark.skipif(not handbook.ROOT.is_dir(), reason="debian-handbook is not installed")
def test_a_handbook_page_stays_valid_xhtml_with_its_structure_and_code():
    before = (handbook.ROOT / "en-US/sect.apt-get.html").read_text()
    after = Wild(0).document(before, "html").replace('<html lang="de"', "<html")
    code = [
        sorted(etree.tostring(e, with_tail=False) for e in page.iter("{*}code", "{*}pre"))
        for page in (etree.fromstring(text.encode()) for text in (before, after))
    ]
    assert code[0] == code[1] != []
    assert structure(after) == structure(before)
    assert after.count(" the ") < before.count(" the ") / 5
