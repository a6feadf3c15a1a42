import pytest
from fake_models import Capitals, Wild
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from stillhouse import UserError, translate_document

ONE = """<?xml version="1.0" encoding="UTF-8"?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file source-language="en-US" target-language="de-CH"><!-- note --><body>{}</body></file></xliff>
"""
TWO = (
    '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"{}>'
    '<file id="f"><unit id="u">{}</unit></file></xliff>'
)
NEW = '<target state="needs-review-translation" state-qualifier="mt-suggestion">'
INLINE = (
    'Click <g id="1">the <x id="2"/> button</g>, <bpt id="3">&lt;b&gt;</bpt>not<ept id="3">'
    '&lt;/b&gt;</ept> <mrk mtype="protected">Acme</mrk> &amp; &lt;g1&gt; <ph id="4">%s</ph>.'
)


def unit(source, rest="", attributes=""):
    return f'<trans-unit id="1"{attributes}><source>{source}</source>{rest}</trans-unit>'


def test_version_1_gets_targets_for_review_with_the_inline_codes():
    model = Capitals()
    target = INLINE
    for word in ("Click", "the ", "button", ">not"):
        target = target.replace(word, word.upper())
    assert model.document(ONE.format(unit(INLINE, "<note>n</note>")), "xlf") == ONE.format(
        unit(INLINE, f"{NEW}{target}</target><note>n</note>")
    )
    assert model.given == ["Click <g1>the <x2/> button</g1>, <g3>not</g3> <x4/> & <x5/> <x6/>."]


def test_translations_and_units_not_to_translate_stay():
    text = ONE.format(
        unit("Yes", '<target state="needs-translation">Ja</target>')
        + unit("OK", '<target state="final">OK</target>')
        + unit("Acme", attributes=' translate="no"')
        + f'<group translate="no">{unit("Acme")}</group>'
        + unit("<![CDATA[a < b]]>", "<target><![CDATA[a < b]]></target>")
        + unit("{n, plural, =0 {none} other {some}}")
    )
    assert Capitals().document(text, "xlf") == text


@pytest.mark.parametrize("target", ["<target/>", '<target state="new">Yes</target>'])
def test_an_empty_target_or_a_new_copy_of_the_source_is_filled_and_not_approved(target):
    result = Capitals().document(ONE.format(unit("Yes", target, ' approved="yes"')), "xlf")
    assert result == ONE.format(unit("Yes", f"{NEW}YES</target>", ' approved="no"'))


def test_only_the_empty_segments_of_a_segmented_source_are_filled():
    marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'.format
    segmented = f"<seg-source>{marks('One.', 'Two.')}</seg-source>"
    for before, first in [("", "ONE."), (f"<target>{marks('Eins.', '')}</target>", "Eins.")]:
        result = Capitals().document(ONE.format(unit("One. Two.", segmented + before)), "sdlxliff")
        after = f"{segmented}{NEW}{marks(first, 'TWO.')}</target>"
        assert result == ONE.format(unit("One. Two.", after))


@pytest.mark.parametrize(
    ("space", "given"),
    [("default", ["Save <g1>it</g1> now"]), ("preserve", ["Save", "it", "now"])],
)
def test_an_indented_line_runs_on_unless_spaces_are_preserved(space, given):
    model = Capitals()
    source = 'Save\n    <g id="1">it</g>\n    now'
    model.document(ONE.format(unit(source, attributes=f' xml:space="{space}"')), "xlf")
    assert sorted(model.given) == sorted(given)


def test_version_2_gets_its_language_and_states():
    source = 'A <pc id="1">cat</pc> named <sm id="2" translate="no"/>Tom<em startRef="2"/>'
    target = source.replace("cat", "CAT").replace("named", "NAMED")
    text = TWO.format("", f"<segment><source>{source}</source></segment>")
    assert Capitals().document(text, "xliff") == TWO.format(
        ' trgLang="de"',
        '<segment state="translated" subState="stillhouse:needs-review">'
        f"<source>{source}</source><target>{target}</target></segment>",
    )


@given(st.integers())
def test_the_model_cannot_add_lose_or_move_an_element_out_of_its_parent(seed):
    root = etree.fromstring(Wild(seed).document(ONE.format(unit(INLINE)), "xlf").encode())
    source, target = (
        sorted((e.tag, e.items(), e.getparent().get("id", "")) for e in side.iterdescendants())
        for side in root.find(".//{*}trans-unit")
    )
    assert source == target


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_the_declared_encoding_stays_true(encoding):
    data = ONE.format(unit("Café")).replace("UTF-8", encoding).encode(encoding)
    result = translate_document(Capitals({"Café": "„Café“"}), data, "xlf")
    assert etree.fromstring(result).findtext(".//{*}target") == "„Café“"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ONE.replace("de-CH", "fr"), "into fr, and the model translates into de"),
        (ONE.replace("en-US", "ja"), "from ja, and the model translates from en"),
        (ONE.format("<a>"), "a.xlf, line 3: not valid XML"),
        ("<tmx/>", "not XLIFF: it begins with <tmx>"),
        ('<!DOCTYPE x [<!ENTITY e SYSTEM "a.txt">]><xliff>&e;</xliff>', "not valid XML"),
    ],
    ids=["target", "source", "damaged", "other XML", "outside entity"],
)
def test_a_file_that_does_not_fit_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        Capitals().document(text, "xlf")
