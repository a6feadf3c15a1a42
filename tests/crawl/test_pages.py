"""From saved pages to pairs."""

import gzip
import shutil

import pytest
import web
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import handbook
from stillhouse.corpus.folder import rows_of
from stillhouse.crawl import html
from stillhouse.crawl.extract import PAGES_FILE, Page, extract_pages, read_pages
from stillhouse.crawl.markers import split_marker
from stillhouse.crawl.pairs import URLS_FILE, align_pages, check_pairs, unpaired_folder
from stillhouse.crawl.paragraphs import align_page_pair
from stillhouse.crawl.robots import NO_FOLLOW, directives
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute
from stillhouse.text.lines import read_rows
from stillhouse.text.sentences import sentences

LANGS = ["en", "de"]


@pytest.fixture
def extracted(folder, lid176):
    def extract(files, langs=LANGS):
        place, out = files, folder("pages")
        if isinstance(files, dict):
            place = folder("site")
            for name, content in files.items():
                (place / name).parent.mkdir(exist_ok=True)
                (place / name).write_bytes(
                    content.encode() if isinstance(content, str) else content
                )
        extract_pages(out, [place], langs, lid176)
        return out

    return extract


@pytest.fixture
def aligned(extracted, folder):
    def align(files, encoder=None, langs=LANGS):
        align_pages(out := folder("pairs"), extracted(files, langs), langs, Compute(), encoder)
        return out

    return align


@pytest.fixture(params=["fast", "embeddings"])
def mode(request):
    return request.getfixturevalue("encoder") if request.param == "embeddings" else None


def pairs_in(out):
    return sorted(map(tuple, rows_of(out)))


def alone_in(out, lang):
    return [row[0] for row in rows_of(unpaired_folder(out, lang))]


@pytest.mark.parametrize(
    ("head", "encoding"),
    [('<meta charset="windows-1252">', "cp1252"), ("", "cp1252"), ("", "utf-8"), ("", "utf-16")],
)
def test_page_in_its_own_encoding(extracted, head, encoding):
    text = "We met at the café for the “usual” breakfast."
    out = extracted({"a.html": web.page([text], head=head).encode(encoding)})
    assert next(read_pages(out / PAGES_FILE)).paragraphs == [text]


@pytest.mark.parametrize("page", ["<ul><li>x" * 2000, "<b>x</b>" * 60_000], ids=["deep", "long"])
def test_page_past_the_limits_is_dropped(extracted, page):
    with pytest.raises(UserError, match="1 page too large"):
        extracted({"a.html": page})


@pytest.mark.parametrize(
    ("name", "content", "header", "forbidden"),
    [
        ("Robots", "index,NoFollow", "", True),
        ("robots", "noindex nofollow", "", True),
        ("stillhouse", " NONE ", "", True),
        ("googlebot", "nofollow", "", False),
        ("robots", "follow, max-image-preview: none", "", False),
        ("", "", "max-snippet: 20, nofollow", True),
        ("", "", "unavailable_after: Friday, 25 Jun 2010 15:00:00 PST, nofollow", True),
        ("", "", "otherbot: noindex, nofollow", False),
        ("", "", "otherbot: noindex, Stillhouse: none", True),
    ],
)
def test_only_directives_for_this_crawler_count(name, content, header, forbidden):
    tree = html.parse(f'<meta name="{name}" content="{content}">')
    assert (NO_FOLLOW in directives(tree, [header])) == forbidden


@pytest.mark.parametrize(
    ("body", "is_shell"),
    [
        ("<noscript>Please switch on scripts in your browser.</noscript>", True),
        ("<p>Loading...</p>", True),
        ("<p>You need to enable JavaScript to run this app.</p>", True),
        ('<nav>Home, products, prices and contact</nav><div id="app"></div>', True),
        ("<p>The library is closed on Mondays.</p>", False),
        (f"<p>{'JavaScript is a programming language. ' * 10}</p>", False),
    ],
)
def test_page_built_by_script_is_told_from_a_short_one(body, is_shell):
    assert html.is_built_by_script(html.parse(f"<body>{body}<script>go()</script>")) == is_shell
    assert not html.is_built_by_script(html.parse(f"<body>{body}"))


def test_folder_of_documents_says_what_it_holds(extracted):
    with pytest.raises(UserError, match=r"2 PDF file \(a.pdf\)\. Only HTML and plain text"):
        extracted({"a.pdf": "%PDF", "b.pdf": "%PDF", "style.css": ""})


def test_only_prose_is_taken(extracted):
    def page(name):
        text = web.paragraphs(name, "en")[0].replace(" ", "\n  <b></b>", 2)
        return f"""<nav>Home and away</nav><script>var a;</script>
            <div class=cookie-bar>We use cookies.</div><ul><li><a href=x>The next chapter</a></ul>
            <div class=sidebar><p>{text}</div><pre>ls -l</pre>
            <p>All rights are reserved by the authors.<footer>Written for {name}</footer>"""

    out = extracted({f"{name}.html": page(name) for name in web.ARTICLES})
    found = {page.url: page.paragraphs for page in read_pages(out / PAGES_FILE)}
    assert found == {f"/{name}.html": web.paragraphs(name, "en")[:1] for name in web.ARTICLES}


@pytest.mark.parametrize(
    ("english", "german"),
    [
        ("https://a.test/en/x/", "https://a.test/de-DE/x/index.html"),
        ("https://www.a.test/x", "http://de.a.test/x"),
        ("https://a.test/x.html", "https://a.test/x.de.html"),
        ("https://a.test/x_en.php", "https://a.test/x_de.php"),
        ("https://a.test/x?id=1&lang=en_US", "https://a.test/x?lang=deu&id=1"),
        ("https://a.test/english/x", "https://a.test/Deutsch/x"),
    ],
)
def test_language_markers(english, german):
    first, second = split_marker(english, LANGS), split_marker(german, LANGS)
    assert first.rest == second.rest
    assert second.code.startswith("de")


@pytest.mark.parametrize("path", ["how-to-do-it.html", "faq/doc.html", "x?id=12", "js/app"])
def test_words_are_not_markers(path):
    assert split_marker(f"https://a.test/{path}", LANGS).code == ""


def test_hreflang_beats_urls_and_a_menu_that_leads_home_is_no_match(aligned):
    files, names = {}, list(web.ARTICLES)
    for name, misleading in zip(names, names[1:] + names[:1], strict=True):
        link = f'<link rel="alternate" hreflang="de-DE" href="../de/{misleading}.html">'
        files[f"en/{name}.html"] = web.page(web.paragraphs(name, "en"), head=link)
        home = '<link rel="alternate" hreflang="en" href="/en/river.html">'
        files[f"de/{misleading}.html"] = web.page(web.paragraphs(name, "de"), head=home)
    assert pairs_in(aligned(files)) == web.PAIRS


def test_half_translated_page_that_names_no_language_is_the_translation(extracted):
    texts = web.paragraphs("river", "en") + web.paragraphs("library", "de")
    (page,) = read_pages(extracted({"a.html": web.page(texts)}) / PAGES_FILE)
    assert (page.lang, page.foreign) == ("de", [0, 1, 2])


def test_pages_are_matched_by_content(aligned, mode):
    texts = [web.paragraphs(name, lang) for lang in LANGS for name in web.ARTICLES]
    out = aligned({f"{n * 7 % 6}.html": web.page(text) for n, text in enumerate(texts[:-1])}, mode)
    assert pairs_in(out) == [p for p in web.PAIRS if p[0] not in web.paragraphs("library", "en")]
    assert alone_in(out, "en") == web.paragraphs("library", "en")


def test_untranslated_and_added_paragraphs_make_no_pairs(aligned, mode):
    english, german = ([p for n in web.ARTICLES for p in web.paragraphs(n, x)] for x in LANGS)
    german[1] = english[1].replace("sea.", "sea (Abschnitt 2).")
    german.insert(
        5,
        added := "Wer Fragen hat, schreibt uns bitte einen Brief oder ruft uns morgen früh an.",
    )
    out = aligned({"en/a.html": web.page(english), "de/a.html": web.page(german)}, mode)
    assert pairs_in(out) == [pair for pair in web.PAIRS if pair[0] != english[1]]
    assert alone_in(out, "de") == [added]


def test_pages_of_one_build_that_say_different_things_make_no_pairs(aligned, encoder):
    texts = {"en": web.paragraphs("river", "en")[1:], "de": web.paragraphs("library", "de")}
    out = aligned({f"{lang}/news.html": web.page(text) for lang, text in texts.items()}, encoder)
    with pytest.raises(UserError, match="aligning 1 pairs of pages left 4 no partner"):
        check_pairs(out)


@pytest.mark.parametrize(
    ("pages", "message"),
    [
        (
            {"a.html": ["L'Elbe traverse Dresde et Hambourg avant la mer."]},
            "1 page in another lang",
        ),
        ({"a.html": web.paragraphs("river", "en")}, "found 1 en and 0 de pages"),
        (
            {
                "a.html": web.paragraphs("river", "en")[1:2],
                "b.html": ["Zum Glück gibt es überall Kühe."],
            },
            "could be matched by hreflang, URL or content",
        ),
    ],
)
def test_no_pairs_says_where_they_were_lost(aligned, pages, message):
    with pytest.raises(UserError, match=message):
        check_pairs(aligned({name: web.page(texts) for name, texts in pages.items()}))


paragraphs = st.lists(st.text("ab 1.?é漢", min_size=1, max_size=40).filter(str.strip), max_size=6)


@given(paragraphs, paragraphs)
def test_every_sentence_is_paired_or_accounted_for_once(first, second):
    pages = [
        Page("", lang, "", {}, text, []) for lang, text in zip(LANGS, (first, second), strict=True)
    ]
    found = list(align_page_pair(pages, None))
    for side, page in enumerate(pages):
        expected = [s for text in page.paragraphs for s in sentences(text, page.lang)]
        assert sorted(s for each in found for s in each.sides[side]) == sorted(expected)


@pytest.mark.parametrize(
    ("name", "lang", "words"),
    [
        ("example.warc", "en", "This domain is established to be used for illustrative examples"),
        (
            "example.warc.gz",
            "en",
            "This domain is established to be used for illustrative examples",
        ),
        ("whirlwind.warc.gz", "an", "Escopete ye un municipio"),
        ("whirlwind.warc.wet.gz", "an", "Escopete ye un municipio"),
    ],
)
def test_warc_files_of_other_tools(real_data, extracted, name, lang, words):
    (page,) = read_pages(extracted(real_data / "formats/warc" / name, [lang, "de"]) / PAGES_FILE)
    assert any(words in text for text in page.paragraphs)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"some text\nmore\n", "is not a WARC file"),
        (gzip.compress(b"WARC/1.0\r\n" * 999)[:-9], "ended before"),
    ],
    ids=["text", "cut"],
)
def test_bad_warc_names_the_cause(extracted, tmp_path, content, message):
    (tmp_path / "a.warc").write_bytes(content)
    with pytest.raises(UserError, match=message):
        extracted(tmp_path / "a.warc")


@pytest.mark.skipif(not handbook.ROOT.is_dir(), reason="debian-handbook is not installed")
@pytest.mark.parametrize("lang", ["de", "ja"])
def test_handbook(aligned, folder, lang):
    names, site = handbook.NAMES[::4], folder("book")
    for side in (handbook.FOLDERS["en"], handbook.FOLDERS[lang]):
        (site / side).mkdir()
        for name in names:
            shutil.copy(handbook.ROOT / side / name, site / side)
    out = aligned(site, langs=["en", lang])
    pages = (urls[0].rpartition("/")[2] for urls in read_rows(out / URLS_FILE))
    precision, recall = handbook.precision_and_recall(
        zip(pages, rows_of(out), strict=True), lang, names
    )
    assert precision >= 0.97
    assert recall >= 0.9
