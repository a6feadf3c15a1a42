import subprocess
import sys

import polib
import pytest
from fake_models import Capitals
from hypothesis import given
from hypothesis import strategies as st

from stillhouse import Translator, UserError, translate_document, translate_file
from stillhouse.cli.main import main

TEXT = """A title
=======

This sentence is long enough to have been wrapped by its
author, who wrote it for a narrow screen.  Then it ends.

  * an item in a list that is long enough to fill up its line
  * another item\twith a column
"""
CATALOGUE = 'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "Yes"\nmsgstr "{}"\n'


def test_plain_text_keeps_its_layout_and_a_wrapped_sentence_is_one():
    model = Capitals()
    assert model.document(TEXT, "txt") == TEXT.upper().replace(".  ", ". ")
    assert sorted(model.given) == [
        "A title",
        "Then it ends.",
        "This sentence is long enough to have been wrapped by its author, "
        "who wrote it for a narrow screen.",
        "an item in a list that is long enough to fill up its line",
        "another item",
        "with a column",
    ]


@given(
    st.lists(st.sampled_from([*"\n\n\t -.,1<>", "word ", "Long words fill up a line of text. "]))
)
def test_no_word_of_a_text_is_lost_or_moved(pieces):
    text = "".join(pieces)
    result = Capitals().document(text, "txt")
    assert "".join(result.lower().split()) == "".join(text.lower().split())


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_saved_as_it_was(encoding, newline):
    data = f"café{newline}{newline}tea".encode(encoding)
    expected = f"CAFÉ{newline}{newline}TEA".encode(encoding)
    assert translate_document(Capitals(), data, "txt") == expected


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", b"tea\ncaf\xe9", "a.txt, line 2: not UTF-8"),
        ("a.txt", "tea".encode("utf-16-le"), "not text, or is UTF-16 without"),
        ("a.docx", b"PK", "its suffix names no format; choose with --format"),
        ("a.xlf", b"", "not valid XML"),
    ],
)
def test_a_file_that_cannot_be_read_leaves_the_output_alone(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    (out := tmp_path / "out").write_text("old")
    with pytest.raises(UserError, match=message):
        translate_file(Capitals(), tmp_path / name, out)
    assert out.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_the_input_is_never_replaced_unless_it_keeps_its_text(tmp_path):
    (page := tmp_path / "a.html").write_text("<p>yes")
    (link := tmp_path / "link.html").symlink_to(page)
    with pytest.raises(UserError, match="is the input"):
        translate_file(Capitals(), page, link)
    assert page.read_text() == "<p>yes"
    (catalogue := tmp_path / "de.po").write_text(CATALOGUE.format(""))
    catalogue.chmod(0o640)
    translate_file(Capitals(), catalogue, catalogue)
    assert [(e.msgid, e.msgstr) for e in polib.pofile(str(catalogue))] == [("Yes", "YES")]
    assert catalogue.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("name", "text", "review"),
    [
        ("a.po", CATALOGUE.format(""), "#, fuzzy\n"),
        (
            "a.xlf",
            "<xliff><file><trans-unit><source>Yes</source></trans-unit></file></xliff>",
            "needs-review-",
        ),
    ],
    ids=["po", "xliff"],
)
def test_an_output_is_replaced_until_it_has_reviewed_translations(tmp_path, name, text, review):
    (path := tmp_path / name).write_text(text)
    for _ in range(2):
        translate_file(Capitals(), path, out := tmp_path / "out")
    out.write_text(done := out.read_text().replace(review, ""))
    with pytest.raises(UserError, match="out has 1 translations that"):
        translate_file(Capitals(), path, out)
    assert out.read_text() == done


def test_the_command_translates_a_document_without_torch(models, tmp_path, capsysbinary):
    model, source = models / "student", "red dog sleeps ."
    (path := tmp_path / "a.html").write_text(f"<p>{source}</p>")
    expected = f"<p>{Translator(model).translate([source])[0]}</p>".encode()
    main(["translate", str(model), str(path)])
    assert capsysbinary.readouterr().out == expected
    script = (
        "import sys; from stillhouse.cli.main import main; main(sys.argv[1:]);"
        "from stillhouse.documents import po, subtitles, text, xliff;"
        "assert not {'torch', 'fairseq', 'pydantic', 'resiliparse'} & set(sys.modules)"
    )
    arguments = ["translate", model, path, "--out", tmp_path / "out.html"]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)
    assert (tmp_path / "out.html").read_bytes() == expected


def test_the_command_uses_a_glossary_and_says_how_much_it_repaired(models, tmp_path, capsys):
    (path := tmp_path / "a.txt").write_text("red dog sleeps .\n\nblue cat sleeps .\n")
    (terms := tmp_path / "terms.tsv").write_text("dog\tDackel\n")
    main(["translate", str(models / "student"), str(path)])
    assert capsys.readouterr().err == ""
    main(["translate", str(models / "student"), "--glossary", str(terms), str(path)])
    out, err = capsys.readouterr()
    assert "Dackel" in out.split("\n")[0]
    assert err.startswith("1 of 2 sentences had")
