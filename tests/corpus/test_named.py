"""Corpora by name: the libraries' real indexes, with the downloads led to a local server."""

import hashlib
import re
from urllib.parse import urlsplit

import pytest
import toy
from conftest import ROOT
from samples import tarred, tmx, zipped

from stillhouse.config.yaml_file import read_yaml
from stillhouse.corpus import fetch, named
from stillhouse.corpus.fetch import download
from stillhouse.corpus.folder import rows_of
from stillhouse.errors import UserError

WMT = ROOT / "resources/experiments/wmt-en-de.yaml"


@pytest.fixture(scope="module", autouse=True)
def separate_home(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(request.config.cache.mkdir("home")))
        yield


def lead_to(site, monkeypatch, reply):
    """Send every download to the local server, which answers with `reply(path)`."""

    def led(url, target):
        site.pages[urlsplit(url).path] = reply(urlsplit(url).path)
        download(site.url + urlsplit(url).path, target)

    monkeypatch.setattr(fetch, "download", led)


@pytest.fixture
def read(site, folder, monkeypatch):
    """Reads a corpus whose file at its real path on the local server has `content`."""

    def run(library, name, langs, content):
        lead_to(site, monkeypatch, lambda path: (200, {}, content))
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


def test_mirror_serves_a_corpus_from_the_place_that_the_error_names(site, folder, monkeypatch):
    lead_to(site, monkeypatch, lambda path: (404, {}, ""))
    mirror, files = folder("mirror"), folder("files")
    monkeypatch.setenv("STILLHOUSE_MIRRORS", f"{mirror}-absent:{mirror}")
    (mirror / "de-en.txt.zip").write_bytes(zipped({"Other.de": "Nein\n", "Other.en": "No\n"}))
    with pytest.raises(UserError, match="STILLHOUSE_MIRRORS lists, as ") as error:
        named.fetch_named(files, "opus", "Europarl/v8", ["en", "de"])
    place = mirror / re.search(r"as (\S+)\.$", str(error.value))[1]
    place.parent.mkdir(parents=True)
    place.write_bytes(zipped({"Europarl.de": "Ja\n", "Europarl.en": "Yes\n"}))
    named.fetch_named(files, "opus", "Europarl/v8", ["en", "de"])
    named.read_named(out := folder("out"), files, ["en", "de"])
    assert list(rows_of(out)) == [["Yes", "Ja"]]
    assert len(site.paths) == 1


@pytest.mark.parametrize(
    ("content", "message"), [("", "reply was empty"), ("<!DOCTYPE html><p>Log in", "a web page")]
)
def test_reply_that_is_no_corpus_is_not_kept(read, tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read("mtdata", "Statmt-news_crawl-2021", ["de"], content)
    assert not list(tmp_path.glob("files/[!.]*"))


def test_files_that_have_arrived_are_not_fetched_again(site, folder, monkeypatch):
    located = named.Located([f"{site.url}/a.en", f"{site.url}/a.de"], ["en", "de"])
    monkeypatch.setattr(named, "locate", lambda *_: located)
    site.pages["/a.en"], work = "Yes\n", folder("work")
    with pytest.raises(UserError, match="404"):
        named.fetch_named(folder("first"), "mtdata", "a", ["en", "de"], work)
    site.pages["/a.de"] = "Ja\n"
    named.fetch_named(files := folder("files"), "mtdata", "a", ["en", "de"], work)
    named.read_named(out := folder("out"), files, ["en", "de"])
    assert list(rows_of(out)) == [["Yes", "Ja"]]
    assert site.paths == ["/a.en", "/a.de", "/a.de"]


@pytest.mark.parametrize("source", ["server", "mirror", "server after a wrong reply"])
def test_sacrebleu(site, folder, monkeypatch, source):
    from sacrebleu.dataset import DATASETS

    test_set, cache = DATASETS["wmt19"], folder("cache")
    sgm = '<doc docid="a" origlang="en">\n<seg id="1">{}</seg>\n</doc>\n'.format
    packed = tarred(dict(zip(test_set.langpairs["en-de"], map(sgm, ["Yes", "Ja"]), strict=True)))
    site.pages["/test.tgz"] = (200, {}, packed)
    own = {"data": [f"{site.url}/test.tgz"], "md5": [hashlib.md5(packed).hexdigest()]}
    for name, value in {**own, "_outdir": str(cache), "_rawdir": str(cache / "raw")}.items():
        monkeypatch.setattr(test_set, name, value)
    if source == "mirror":
        monkeypatch.setenv("STILLHOUSE_MIRRORS", str(mirror := folder("mirror")))
        (mirror / "renamed").write_bytes(site.pages.pop("/test.tgz")[2])
    elif source != "server":
        site.pages["/test.tgz"] = "Try again later"
        with pytest.raises(UserError, match=r"has MD5 \w+, not the pinned"):
            named.fetch_named(folder("first"), "sacrebleu", "wmt19", ["en", "deu"])
        site.pages["/test.tgz"] = (200, {}, packed)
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


@pytest.mark.parametrize(
    ("name", "lang", "codes", "file"),
    [
        ("TED2020", "zh", {}, "en-zh_cn"),
        ("TED2020", "zh-Hant", {}, "en-zh_tw"),
        ("TED2020", "yue", {"yue": "zh"}, "en-zh"),
        ("TED2020", "zh", {"zh": "zh"}, "en-zh"),
        ("TED2020", "no", {}, "en-nb"),
        ("TED2020", "pt-BR", {}, "en-pt_br"),
        ("TED2020", "pt", {}, "en-pt"),
        ("OpenSubtitles", "nb-NO", {}, "en-no"),
        ("OpenSubtitles", "fil", {}, "en-tl"),
        ("GlobalVoices", "zh", {}, "en-zhs"),
        ("Tatoeba", "zh", {}, "cmn-en"),
    ],
)
def test_variant_of_a_named_corpus(name, lang, codes, file):
    assert named.locate("opus", name, ["en", lang], codes).places[0].endswith(f"/{file}.txt.zip")


def test_bad_byte_in_a_download_costs_one_pair(read):
    members = {"a.de": b"Ja\n" * 200 + b"\xff\n", "a.en": "Yes\n" * 201}
    assert read("opus", "Europarl/v8", ["en", "de"], zipped(members)) == [["Yes", "Ja"]] * 200


def test_wmt_experiment_passes_a_dry_run_and_its_names_exist(tmp_path):
    from sacrebleu.dataset import DATASETS

    assert toy.stillhouse("run", WMT, "--dry-run", cwd=tmp_path).returncode == 0
    for job in toy.graph_of(tmp_path, read_yaml(WMT)).needed:
        if job.stage.name == "fetch_named" and job.settings["library"] == "sacrebleu":
            assert "en-de" in DATASETS[job.settings["name"]].langpairs
        elif job.stage.name == "fetch_named":
            assert named.locate(**job.settings).places
