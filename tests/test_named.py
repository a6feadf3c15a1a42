"""Corpora by name: the libraries' real indexes, with the downloads led to a local server."""

import hashlib
from urllib.parse import urlsplit

import pytest
import toy
from conftest import ROOT
from test_formats import tarred, tmx, zipped

from stillhouse.config.yaml_file import read_yaml
from stillhouse.corpus import fetch, named
from stillhouse.corpus.folder import rows_of
from stillhouse.errors import UserError

WMT = ROOT / "resources/experiments/wmt-en-de.yaml"


@pytest.fixture(scope="module", autouse=True)
def own_home(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(request.config.cache.mkdir("home")))
        yield


@pytest.fixture
def read(site, folder, monkeypatch):
    """Reads a corpus whose file at its real path on the local server has `content`."""

    def run(library, name, langs, content):
        def download(url, target):
            site.pages[urlsplit(url).path] = (200, {}, content)
            fetch.download(site.url + urlsplit(url).path, target)

        monkeypatch.setattr(named, "download", download)
        named.fetch_named(files := folder("files"), library, name, langs)
        named.read_named(out := folder("out"), files, langs)
        return list(rows_of(out))

    return run


def test_opus(read, site):
    members = {
        "Europarl.de-en.de": "Ja\n",
        "Europarl.de-en.en": "Yes\n",
        "Europarl.de-en.xml": "<a/>",
    }
    assert read("opus", "Europarl/v8", ["eng", "de-DE"], zipped(members)) == [["Yes", "Ja"]]
    assert site.paths == ["/OPUS-Europarl/v8/moses/de-en.txt.zip"]


@pytest.mark.parametrize(
    ("name", "langs", "content", "rows"),
    [
        ("Statmt-europarl-10", ["en", "de"], "Ja\tYes\tspeaker\n\tAlone\nshort\n", [["Yes", "Ja"]]),
        (
            "Statmt-commoncrawl_wmt13-1",
            ["de", "en"],
            tarred(
                {
                    "commoncrawl.de-en.de": "Ja\n",
                    "commoncrawl.de-en.en": "Yes\n",
                    "commoncrawl.fr-en.en": "No\n",
                }
            ),
            [["Ja", "Yes"]],
        ),
        (
            "Tilde-rapid-2016",
            ["en", "de"],
            zipped({"rapid.tmx": tmx([["Yes", "Ja"]])}),
            [["Yes", "Ja"]],
        ),
        ("Statmt-news_crawl-2021", ["de"], "Ja\nNein\n", [["Ja"], ["Nein"]]),
    ],
    ids=["table", "tar", "zip", "monolingual"],
)
def test_mtdata(read, name, langs, content, rows):
    assert read("mtdata", name, langs, content) == rows


def test_sacrebleu(site, folder, monkeypatch):
    from sacrebleu.dataset import DATASETS

    test_set, cache = DATASETS["wmt19"], folder("cache")
    sgm = '<doc docid="a" origlang="en">\n<seg id="1">{}</seg>\n</doc>\n'.format
    packed = tarred(dict(zip(test_set.langpairs["en-de"], map(sgm, ["Yes", "Ja"]), strict=True)))
    site.pages["/test.tgz"] = (200, {}, packed)
    own = {"data": [f"{site.url}/test.tgz"], "md5": [hashlib.md5(packed).hexdigest()]}
    for name, value in {**own, "_outdir": str(cache), "_rawdir": str(cache / "raw")}.items():
        monkeypatch.setattr(test_set, name, value)
    named.fetch_named(files := folder("files"), "sacrebleu", "wmt19", ["en", "deu"])
    named.read_named(out := folder("out"), files, ["deu", "en"])
    assert list(rows_of(out)) == [["Ja", "Yes"]]


@pytest.mark.parametrize(
    ("library", "name", "lang", "message"),
    [
        ("opus", "Europarle", "de", "OPUS has no Europarle; similar are Europarl"),
        ("opus", "Europarl/v99", "de", "similar are .*Europarl/v8"),
        ("opus", "Europarl", "ja", "Europarl has no en-ja; it has bg-cs"),
        ("mtdata", "Statmt-europarl-10", "ja", "has no en-ja"),
        ("sacrebleu", "wmt99", "de", "sacreBLEU has no wmt99; similar are"),
    ],
)
def test_wrong_names_get_the_choices(library, name, lang, message):
    with pytest.raises(UserError, match=message):
        named.locate(library, name, ["en", lang])


def test_wmt_experiment_passes_a_dry_run_and_its_names_exist(tmp_path):
    from sacrebleu.dataset import DATASETS

    assert toy.stillhouse("run", WMT, "--dry-run", cwd=tmp_path).returncode == 0
    for step in toy.graph_of(tmp_path, read_yaml(WMT)).all_steps:
        if step.stage == "fetch_named" and step.settings["library"] == "sacrebleu":
            assert "en-de" in DATASETS[step.settings["name"]].langpairs
        elif step.stage == "fetch_named":
            assert named.locate(**step.settings).places
