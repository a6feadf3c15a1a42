import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import figures
import pandas as pd
import pytest
import toy
from conftest import ROOT

from stillhouse.config.load import parse_experiment
from stillhouse.config.manual import reference
from stillhouse.config.yaml_file import read_yaml

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def test_config_reference_is_current():
    assert (ROOT / "docs/config.md").read_text() == reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_example_configs_are_valid(tmp_path, models, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("last-month/student", "shipped/january"):
        shutil.copytree(models / "student", folder)
    examples = [
        text for p in PAGES for text in re.findall("```yaml\n(.*?)```", p.read_text(), re.S)
    ]
    assert len(examples) >= 5
    for text in examples:
        example, config = read_yaml(toy.write(tmp_path / "c.yaml", [text])), toy.config()
        corpora = config["corpora"]
        corpora |= {
            "captions": corpora["real"],
            "extra": corpora["mono"],
            **example.pop("corpora", {}),
        }
        config["benchmark"] = True
        example["systems"] = config["systems"] | example.get("systems", {})
        parse_experiment(config | example)


@pytest.mark.parametrize("page", ["deploy.md", "results.md"])
def test_quick_commands_run(finished_copy, page):
    """The toy experiment stands in for the demo."""
    (finished_copy / "results/demo").symlink_to("toy")
    names = {
        "in.en": "test.en",
        "reference.de": "test.de",
        "old.de": "test.en",
        "new.de": "test.de",
    }
    for name, file in names.items():
        (finished_copy / name).symlink_to(f"data/{file}")
    blocks = re.findall("```(sh|python)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    path = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert blocks
    for kind, code in blocks:
        command = ["bash", "-ec", code] if kind == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=finished_copy, env=path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


QUOTED = [
    pytest.param(files.split(), table, id=f"{page.name} {files}")
    for page in PAGES
    for files, table in re.findall(r"<!-- figures: (.*?) -->\n((?:\|.*\n)+)", page.read_text())
]


@pytest.mark.parametrize(("files", "table"), QUOTED)
def test_figures_are_those_of_the_published_files(files, table):
    found = list(figures.figures_in(files, table))
    assert found
    for figure in found:
        assert figures.is_right(figure), f"{figure.place}: {figures.published(figure)}"


def test_figure_from_another_row_or_column_is_wrong():
    def right(row):
        table = f"| System | BLEU | chrF |\n| --- | --- | --- |\n{row}\n"
        return [figures.is_right(each) for each in figures.figures_in(["demo/scores"], table)]

    scores = pd.read_csv(ROOT / "results/published/demo/scores.tsv", sep="\t", index_col="system")
    bleu, chrf = scores.bleu["teacher"], scores.chrf["teacher"]
    assert right(f"| `teacher` | {bleu:.1f} | {chrf:.1f} |") == [True, True]
    assert right(f"| `teacher` | {chrf:.1f} | {bleu:.1f} |") == [False, False]
    assert right(f"| `baseline` | {bleu:.1f} | {chrf:.1f} |") == [False, False]
    assert right(f"| `teacher` | {bleu + 0.2:.1f} | {chrf:.0f} |") == [False, True]


@pytest.mark.parametrize("page", ["benchmarks.md", "students.md", "teachers.md"])
def test_every_table_of_figures_names_its_files(page):
    text = (ROOT / "docs" / page).read_text()
    for before, table in re.findall(r"^([^|\n]*)\n((?:\|.*\n)+)", text, re.MULTILINE):
        assert before.startswith("<!-- figures:") or not re.search(r"\| \d[\d,.]* \|", table), table
