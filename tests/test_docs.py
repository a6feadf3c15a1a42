import re

import pytest
import toy
from conftest import ROOT

from stillhouse.config.load import parse_experiment
from stillhouse.config.reference import reference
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


def test_example_configs_are_valid(tmp_path):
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
        parse_experiment(config | example)
