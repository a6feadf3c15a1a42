"""The report, in a real browser."""

import shutil

import pytest
import toy
from playwright.sync_api import sync_playwright

from stillhouse.report.formats import read_table
from stillhouse.report.page import side_by_side
from stillhouse.score.evaluate import OUTPUT_FILE

MARKUP = '<img src=x onerror="document.title=1"></p><script>document.title=2</script>'
ARABIC, JAPANESE = "الكلب يركض في الحديقة.", "犬が公園を走っている。"


@pytest.fixture(scope="module")
def results(finished, tmp_path_factory):
    folder = shutil.copytree(finished, tmp_path_factory.mktemp("report") / "copy", symlinks=True)
    for lang, lines in (("en", [MARKUP, ARABIC]), ("de", [MARKUP, JAPANESE])):
        for name, added in (("test", lines), ("train", [f"={MARKUP}" * (1 + 5 * (lang == "de"))])):
            with (folder / f"data/{name}.{lang}").open("a", encoding="utf-8") as file:
                print(*added, sep="\n", file=file)
    toy.build(folder, toy.config(benchmark=True, budget={"bleu_loss": 50}), skip=())
    return folder / "results/toy"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(results, browser, tmp_path):
    """A copy of the file alone, on a phone without a network."""
    page = browser.new_page(offline=True, viewport={"width": 375, "height": 700})
    page.problems = []
    page.on("console", lambda message: page.problems.append(message.text))
    page.on("pageerror", page.problems.append)
    page.on("requestfailed", page.problems.append)
    page.goto(shutil.copyfile(results / "report.html", tmp_path / "report.html").as_uri())
    return page


def test_benchmark_has_each_figure_for_each_system(results):
    table = read_table(results / "efficiency.tsv").set_index("system")
    assert list(table.index) == ["baseline", "teacher", "student"]
    assert (table.loc[:, "valid_bleu":"load_seconds"] > 0).all(axis=None)
    assert (table.latency_95_ms >= table.latency_ms).all()
    assert list(table.index[table.picked]) == ["student"]


def test_it_leads_with_the_answer_and_fits_a_phone(page, results):
    assert page.locator("h2").first.inner_text() == "en-de: ship student"
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert not page.problems
    kinds = {file.name.removeprefix("en-de.") for file in (results / "plots").iterdir()}
    names = ("pareto", "lengths", "curves", "systems")
    assert kinds == {f"{name}.{suffix}" for name in names for suffix in ("svg", "pdf")}


def test_corpus_text_stays_text(page, results):
    page.fill("input", "onerror")
    assert page.locator("li:visible p").first.inner_text() == MARKUP
    assert page.title() == "toy: Stillhouse report"
    assert page.locator("script").count() == 1
    assert any(s.startswith("=<img") for s in page.locator(".samples bdi").all_text_contents())
    assert "\t=" not in (results / "lines.tsv").read_text().replace('"', "")


def test_search_finds_any_script_and_each_runs_in_its_direction(page):
    assert page.locator("li:visible").count() == 20
    page.fill("input", "公園")
    assert page.locator("output").inner_text() == "1 line"
    texts = page.locator("li:visible p")
    assert texts.all_inner_texts()[:2] == [ARABIC, JAPANESE]
    assert texts.evaluate_all("all => all.map(p => getComputedStyle(p).direction)")[:2] == [
        "rtl",
        "ltr",
    ]


def test_largest_differences_come_first(corpus, folder):
    reference = ["ein Hund", "eine Katze", "ein Vogel"]
    outputs = {"good": reference, "poor": ["ein Hund", "eine Tatze", "xyz"]}
    for name, lines in outputs.items():
        toy.write((made := folder(name)) / OUTPUT_FILE, lines)
    test = corpus("test", ["de", "en"], [[line, "source"] for line in reference])
    systems = {name: made.with_name(name) for name in outputs}
    compared = side_by_side({"source": "en", "target": "de"}, test, systems)
    assert [number for number, *_ in compared["lines"]] == [3, 2, 1]
    assert compared["lines"][0][3] == [("ein Vogel", 100), ("xyz", 0)]


def test_print_has_whole_tables_and_ten_lines(page):
    page.set_viewport_size({"width": 718, "height": 1000})  # A4 within its margins
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 718
    assert page.locator("li:visible").count() == 10


def test_each_corpus_has_a_funnel_with_bars_to_scale(page):
    headings = page.locator(".funnel h3").all_inner_texts()
    assert headings[0].endswith(" de-en") and not any("+" in each for each in headings)
    assert any(each.startswith("Synthetic: ") and "by teacher" in each for each in headings)
    funnel = page.locator(".funnel", has=page.get_by_role("heading", name="mono de-en"))
    bar = funnel.locator(".step", has_text="after real").locator(".bar")
    kept, total = map(int, bar.get_attribute("aria-label").split()[:3:2])
    shown, whole = (each.bounding_box()["width"] for each in (bar.locator(".kept"), bar))
    assert kept < total and shown / whole == pytest.approx(kept / total, abs=0.002)
