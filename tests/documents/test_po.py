import subprocess

import polib
import pytest
from fake_models import Capitals, Wild

from stillhouse import UserError, translate_document

TEMPLATE = r"""# SOME DESCRIPTIVE TITLE.
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: demo 1.0\n"
"POT-Creation-Date: 2024-01-02 03:04+0000\n"
"PO-Revision-Date: YEAR-MO-DA HO:MI+ZONE\n"
"Last-Translator: FULL NAME <EMAIL@ADDRESS>\n"
"Language-Team: LANGUAGE <LL@li.org>\n"
"Language: \n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=CHARSET\n"
"Content-Transfer-Encoding: 8bit\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

"""
GERMAN = r"""msgid ""
msgstr ""
"Language: de_AT\n"
"Last-Translator: A\n"
"Language-Team: B\n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Content-Transfer-Encoding: 8bit\n"
"Plural-Forms: nplurals=2; plural=n != 1;\n"

"""


def entry(msgid, flag="", plural=None):
    forms = {"msgid_plural": plural, "msgstr_plural": {0: "", 1: ""}} if plural else {}
    return f"{polib.POEntry(msgid=msgid, flags=[flag] * bool(flag), **forms)}\n"


def first(model, text):
    return polib.pofile(model.document(TEMPLATE + text, "pot"))[0]


def msgfmt(text):
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", "/dev/null", "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True).stderr


def test_only_empty_messages_change_and_they_are_marked_fuzzy():
    kept = (
        '#no space\n#: b.c:1 a.c:2\nmsgid "Done"\nmsgstr "Fer"\n  "tig\\a"\n\n'
        '#, fuzzy\n#| msgid "Old"\nmsgid "New"\nmsgstr "Alt"\n\n'
        '#, c-format\n#~ msgid "Gone"\n#~ msgstr ""\n\n'
    )
    new = '#: a.c:3\n{}#| msgid "x"\nmsgctxt "menu"\nmsgid "Open"\nmsgstr "{}"\n\n'
    flagged = '#,{}c-format\nmsgid "Open %s"\nmsgstr "{}"\n# the end'
    assert Capitals().document(
        GERMAN + kept + new.format("", "") + flagged.format("", ""), "po"
    ) == GERMAN + kept + new.format("#, fuzzy\n", "OPEN") + flagged.format(" fuzzy, ", "OPEN %s")


@pytest.mark.parametrize(
    ("target", "locale", "forms"),
    [
        ("ru", "ru", 3),
        ("zh-Hant", "zh_TW", 1),
        ("sr-Latn", "sr@latin", 3),
        ("pt-BR", "pt_BR", 3),
        ("arb_Arab", "ar", 6),
        ("bzd", "bzd", 2),
    ],
)
def test_a_template_gets_the_header_and_plural_forms_of_the_target(target, locale, forms):
    text = Capitals(target=target).document(
        TEMPLATE + entry("%d cat", "c-format", "%d cats"), "pot"
    )
    catalogue = polib.pofile(text)
    assert catalogue.metadata["Language"] == locale
    assert len(catalogue[0].msgstr_plural) == forms
    assert not catalogue.metadata_is_fuzzy
    assert msgfmt(text) == ""


def test_each_plural_form_is_translated_with_a_count_that_takes_it():
    known = {
        "21 files in %s": "21 файл в %s",
        "2 files in %s": "2 файла в %s",
        "5 files in %s": "5 файлов в %s",
    }
    found = first(
        Capitals(known, target="ru"), entry("One file in %s", "c-format", "%lu files in %s")
    )
    assert list(found.msgstr_plural.values()) == [
        "%lu файл в %s",
        "%lu файла в %s",
        "%lu файлов в %s",
    ]


@pytest.mark.parametrize(
    ("singular", "plural", "given"),
    [
        ("%d of %d file", "%d of %d files", "%d of 2 files"),
        ("%s has %s new file", "%s has %s new files", "%s has 2 new files"),
        ("file: %(count)s", "files: %(count)s", "files: 2"),
        ("%d file in 2 days", "%d files in 2 days", "3 files in 2 days"),
        ("file in %s", "files in %s", "files in %s"),
    ],
)
def test_the_sample_takes_the_place_of_the_count_only(singular, plural, given):
    model = Capitals()
    found = first(model, entry(singular, "python-format", plural))
    assert set(model.given) == {singular, given}
    assert found.msgstr_plural[1] == model.guess(plural)


def test_a_count_is_found_in_the_digits_of_the_target_and_a_spelled_one_is_not_used():
    known = {"3 cats": "٣ قطط", "2 cats": "قطتان", "%d cats": "%d قطة"}
    forms = first(Capitals(known, target="ar"), entry("a cat", "c-format", "%d cats")).msgstr_plural
    assert [forms[1], forms[2], forms[3]] == ["A CAT", "%d قطة", "%d قطط"]


def test_layout_stays_and_a_wrapped_sentence_is_one():
    model = Capitals()
    message = (
        "\nUsage:\n  -a, --all=WHEN    show the entries that begin with a dot and\n"
        "                    those that do not\n\tDone: "
    )
    assert first(model, entry(message)).msgstr == (
        "\nUSAGE:\n  -a, --all=WHEN    SHOW THE ENTRIES THAT BEGIN WITH A DOT AND\n"
        "                    THOSE THAT DO NOT\n\tDONE: "
    )
    assert "show the entries that begin with a dot and those that do not" in model.given


def test_named_placeholders_may_move_and_others_keep_their_order():
    known = {"%(a)s of %(b)s": "%(b)s: %(a)s", "%d of %s": "%s: %d", "<x1/> of <x2/>": "<x2/><x1/>"}
    assert first(Capitals(known), entry("%(a)s of %(b)s", "python-format")).msgstr == "%(b)s: %(a)s"
    assert first(Capitals(known), entry("%d of %s", "python-format")).msgstr == "%d OF %s"


@pytest.mark.parametrize("seed", range(12))
def test_msgfmt_accepts_the_result_whatever_the_model_writes(seed):
    entries = [
        entry('Copy "%s" to %-10s, 100%% of %.*f\n', "c-format"),
        entry("\nGot %<PRIu64> bytes: %m", "c-format"),
        entry("%2$s before %1$d", "c-format"),
        entry("One file", "c-format", "%zu files"),
        entry("%(n)d cat of %(name)s", "python-format", "%(n)d cats of %(name)s"),
        entry("Pay {sum:,.2f} to {{{name}}} now", "python-brace-format"),
        entry("Run $cmd in ${dir}", "sh-format"),
        entry("Page %1 of %2", "qt-format"),
        entry("It''s {0} of {1,number}", "java-format"),
    ]
    model = Wild(seed, target=["ru", "ja", "fr", "ar"][seed % 4])
    text = model.document(TEMPLATE + "".join(entries), "pot")
    assert msgfmt(text) == ""
    assert len(polib.pofile(text).fuzzy_entries()) == len(polib.pofile(text)) == len(entries)


def test_a_percent_sign_is_text_in_a_message_that_is_no_format_string():
    assert first(Capitals({"50% safe": "%50, 50%ig"}), entry("50% safe")).msgstr == "%50, 50%ig"


def test_an_address_reaches_the_model_whole():
    model = Capitals()
    first(model, entry("See https://example.org/a%20b for %s"))
    assert model.given == ["See https://example.org/a%20b for %s"]


def test_keys_credits_and_icu_messages_are_left(caplog):
    messages = ["label_name", "translator-credits", "{n, plural, one {cat} other {cats}}"]
    text = GERMAN + "".join(map(entry, messages)) + 'msgid "\\033[1mBold"\nmsgstr ""\n'
    assert Capitals().document(text, "po") == text
    assert "3 messages are left for a person (line 14, 17, 20)" in caplog.text


@pytest.mark.parametrize(
    ("field", "name"),
    [("Language: fr", "a.po"), ("Language-Team: French <x@y.org>", "a.po"), ("A: b", "po/fr.po")],
)
def test_a_catalogue_in_another_language_is_refused(field, name):
    data = f'msgid ""\nmsgstr "{field}\\n"\n\nmsgid "Yes"\nmsgstr "Oui"\n'.encode()
    with pytest.raises(UserError, match="translations into fr, and the model translates into de"):
        translate_document(Capitals(), data, "po", name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('msgid "Cut sho', "line 11: not a comment, nor a whole string"),
        ('msgid "Cut short"\n', "line 11: the entry has no msgstr"),
        ('msgid "a"\nmsgid "b"\nmsgstr ""\n', "line 11: the entry has no msgstr"),
        ('msgid "a"\nmsgstr ""\n<<<<<<< HEAD\n', "line 13: not a comment"),
        ('msgid "a"\nmsgstr ""\nmsgstr ""\n', r"not a valid catalogue.*line 13"),
    ],
)
def test_a_damaged_catalogue_is_refused_with_its_line(text, message):
    with pytest.raises(UserError, match=message):
        Capitals().document(GERMAN + text, "po")


@pytest.mark.parametrize("encoding", ["ISO-8859-15", "utf-8-sig", "utf-16"])
def test_a_catalogue_is_written_in_utf8_as_gettext_reads_it(encoding):
    text = GERMAN + 'msgid "Size"\nmsgstr "Größe in €"\n\n' + entry("Café")
    saved = text.replace("UTF-8", encoding.removesuffix("-sig")).replace("\n", "\r\n")
    result = translate_document(Capitals(), saved.encode(encoding), "po").decode()
    expected = Capitals().document(text, "po").replace("\n", "\r\n")
    assert result.replace("utf-8", "UTF-8") == expected
