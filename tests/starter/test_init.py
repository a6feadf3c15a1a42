"""`stillhouse init`, on the libraries' real indexes. A loopback server stands in for OPUS."""

import json
import re
from dataclasses import replace
from functools import cache

import pytest
import toy
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sacrebleu.dataset import DATASETS

from stillhouse.cli.main import main
from stillhouse.config.load import parse_experiment
from stillhouse.config.values import split_pair
from stillhouse.config.yaml_file import read_yaml
from stillhouse.corpus.named import locate
from stillhouse.starter import indexes, opus_api
from stillhouse.starter.choice import choose_corpora, choose_test_sets
from stillhouse.starter.config import public_starter
from stillhouse.starter.indexes import Entry
from stillhouse.starter.overlaps import without_overlaps

entries_of = cache(indexes.parallel_entries)
HPLT = "https://object.pouta.csc.fi/OPUS-HPLT/v3/moses/en-is.txt.zip"


@pytest.fixture(scope="module", autouse=True)
def separate_home(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(request.config.cache.mkdir("home")))
        yield


@pytest.fixture
def init(tmp_path, site, monkeypatch):
    """Runs the command, and returns the config's path."""
    monkeypatch.setattr(opus_api, "ADDRESS", f"{site.url}/opusapi/")
    monkeypatch.setattr(indexes, "parallel_entries", entries_of)
    monkeypatch.setattr("stillhouse.cli.commands.init.report_to_stderr", lambda quiet: None)

    def run(*options, folder="new"):
        main(["init", str(tmp_path / folder), *options])
        return tmp_path / folder / "config.yaml"

    return run


def titles(sources):
    return {title for source in sources.values() for title in source.values()}


def entry(corpus, pairs=None, library="opus", release="v1", codes=("en", "is")):
    title = f"{corpus}/{release}"
    return Entry(library, title, corpus, release, {code: code for code in codes}, pairs=pairs)


def test_without_a_pair_the_config_runs_as_it_is(init):
    config = init()
    settings = read_yaml(config)
    assert len(config.read_text().splitlines()) < 35
    assert (settings["name"], list(settings["corpora"])) == ("demo", ["software"])
    assert any("student" in path.name for path in toy.graph_of(config.parent, settings).jobs)


def test_clean_corpora_are_on_and_noisy_ones_are_comments(init, site):
    config = init("--pair", "en-is", "--offline", folder="Þórs líkan")
    text, settings = config.read_text(), read_yaml(config)
    assert not site.requests
    assert (settings["name"], settings["pairs"]) == ("ors-likan", ["en-is"])
    assert settings["valid"] == {"sacrebleu": "wmt21/dev"}
    assert titles(settings["tests"]) == {"wmt24", "wmt21", "Flores-flores200_devtest-1"}
    assert {"TildeMODEL/v2018", "ParIce-eea_train-20.05"} < titles(settings["corpora"])
    assert "\n  tildemodel: {opus: TildeMODEL/v2018} # 420,712 pairs\n" in text
    assert "\n  # ccmatrix: {opus: CCMatrix/v1} # 8,723,145 pairs\n" in text
    assert "v2024} # OpenSubtitles/v2018 has 1,569,189 pairs\n" in text
    comment = " ".join(text.partition("# Left out")[2].replace("#", "").split())
    assert re.search(r"contains a listed test set: ParIce/v1 \(parice-\w+_test", comment)
    assert toy.graph_of(config.parent, settings).jobs


@pytest.mark.parametrize("pair", ["en-is", "zh-en"])
def test_every_commented_source_can_be_turned_on(init, pair):
    config = init("--pair", pair, "--offline")
    before = read_yaml(config)
    config.write_text(re.sub(r"# (\S+: \{(opus|mtdata|sacrebleu):)", r"\1", config.read_text()))
    settings = read_yaml(config)  # which refuses a repeated key
    experiment = parse_experiment(settings)
    assert len(experiment.corpora) > len(before["corpora"]) + 20
    for test in experiment.tests.values():
        if test.sacrebleu:
            offered = map(sorted, map(split_pair, DATASETS[test.sacrebleu].langpairs))
            assert sorted(split_pair(pair)) in offered
    news = experiment.corpora[f"news-{pair[:2]}"]
    assert f"/{pair[:2]}/news." in locate("mtdata", news.mtdata, news.langs).places[0]


def test_the_workflow_finds_the_files_that_were_listed():
    listed = {each.name: each for each in without_overlaps(entries_of(("zh", "en")))[0]}
    for name, file in {"ted2020": "en-zh_cn", "tatoeba": "cmn-en", "ccmatrix": "en-zh"}.items():
        found = locate(listed[name].library, listed[name].title, ["en", "zh"])
        assert found.places == [listed[name].url]
        assert listed[name].url.endswith(f"/{file}.txt.zip")


@pytest.mark.parametrize(
    ("pair", "title", "reason", "other"),
    [
        ("en-is", "ParaCrawl/v8", "Older", None),
        ("en-is", "Tatoeba/v2022-03-03", "Older", None),  # mtdata knows a newer one
        ("en-is", "ParaCrawl-paracrawl-9", "The same", "paracrawl"),
        ("en-is", "MultiCCAligned/v1", "The same", "ccaligned"),
        ("en-is", "ELRC-www.pfs.is-1", "The same", "elrc-505"),
        ("en-is", "Statmt-newstest_enis-2021", "The same", "wmt21"),
        ("en-is", "Flores-flores101_dev-1", "The same", "flores-dev"),
        ("en-is", "Tilde-ema-2016", "Parts", "tildemodel"),
        ("en-is", "ELRC-EMEA/v1", "Collections", "elrc-2718"),
        ("en-is", "OPUS-opus100_train-1", "Collections", "opensubtitles"),
        ("en-is", "Google-wmt24pp-1", "Stored", None),
        ("zh-en", "UNPC/v20090831", "Older", None),  # than v1.0
        ("zh-en", "WMT-News/v2019", "Training text", "wmt18"),
    ],
)
def test_overlaps_are_left_out(pair, title, reason, other):
    listed, left_out = without_overlaps(entries_of(split_pair(pair)))
    (found,) = (each for each in left_out if each.entry.title == title)
    assert found.reason.startswith(reason)
    assert other is None or other in found.others
    assert set(found.others) <= {each.name for each in listed}


def test_corpora_with_one_short_name_both_stay():
    listed = {each.title for each in without_overlaps(entries_of(("en", "is")))[0]}
    assert {f"ELRC-{number}-Government_Offices_I/v1" for number in (4324, 4327)} < listed


def test_of_two_with_one_size_one_stays():
    twins = [entry("ELRA-W0201", 86_373), entry("ELRC-638-Luxembourg.lu", 86_374)]
    others = [entry("Books", 86_374), entry("ELRC-1-a", 50), entry("ELRC-2-b", 50)]
    assert without_overlaps(twins + others)[1][0].entry == twins[0]
    assert len(without_overlaps(twins + others)[0]) == 4


@pytest.mark.parametrize(
    ("sizes", "on"),
    [
        ({"Europarl": 900_000, "Books": 300, "UNPC": 20e6, "ParaCrawl": 1e6}, ["Europarl"]),
        ({"Books": 9000, "CCAligned": 300_000, "HPLT": None}, ["CCAligned", "Books"]),
        ({"Books": 9000, "HPLT": None, "XLEnt": 500_000}, ["Books", "HPLT"]),
        ({"CCMatrix": 30e6, "ParaCrawl": 8e6, "XLEnt": 500_000}, ["ParaCrawl"]),
        ({"XLEnt": 500_000}, ["XLEnt"]),
    ],
)
def test_worse_corpora_are_on_only_for_want_of_better(sizes, on):
    chosen = choose_corpora([entry(corpus, pairs) for corpus, pairs in sizes.items()])
    assert [each.corpus for each in chosen.on] == on
    assert sum(map(len, chosen.off.values())) == len(sizes) - len(on)


def test_a_corpus_in_another_script_is_off():
    traditional = replace(entry("Books", 900_000), codes={"en": "en", "zh": "zh_TW"})
    chosen = choose_corpora([traditional, entry("TED2020", 100, codes=("en", "zh"))])
    assert chosen.off == {"In the script Hant, not Hans": [traditional]}


@pytest.mark.parametrize(
    ("forward", "backward", "valid", "tests"),
    [
        ("wmt09 wmt22 wmt19 wmt23", "wmt24", "wmt19", "wmt23 wmt22"),
        ("wmt18/dev wmt18", "", "wmt18-dev", "wmt18"),
        ("wmt24 flores-dev flores-devtest", "wmt21", "flores-dev", "wmt24 flores-devtest"),
        ("opus100-dev opus100-test ntrex", "", None, "ntrex"),
    ],
)
def test_newest_sets_test_and_an_older_one_validates(forward, backward, valid, tests):
    sets = [entry(name) for name in forward.split()]
    sets += [entry(name, codes=("is", "en")) for name in backward.split()]
    chosen = choose_test_sets(sets, ("en", "is"))
    assert (chosen.valid and chosen.valid.name) == valid
    assert [each.name for each in chosen.tests] == tests.split()


def test_opus_gives_the_sizes_of_its_newest_releases(init, site, capsys):
    row = {"url": HPLT, "alignment_pairs": 7_654_321, "source_tokens": "", "size": 900_000}
    site.pages["/opusapi/"] = (200, {}, json.dumps({"corpora": [row]}))
    text = init("--pair", "en-is").read_text()
    assert "# hplt: {mtdata: OPUS-hplt-v3} # 7,654,321 pairs\n" in text
    assert "/opusapi/?source=en&target=is&preprocessing=moses" in site.paths
    assert "without their own sizes" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((503, {}, ""), "answered with status 503"),
        ("<html>Log in</html>", "did not answer with a list"),
        ('{"corpora": 3}', "did not answer with a list"),
        (lambda request: request.connection.shutdown(2), "cannot be reached"),
    ],
    ids=["down", "portal", "other", "cut"],
)
def test_without_opus_the_config_is_the_offline_one(init, site, capsys, reply, message):
    site.pages["/opusapi/"] = reply
    text = init("--pair", "en-is", folder="a/new").read_text()
    assert message in capsys.readouterr().err
    assert len(site.requests) == 1
    assert text == init("--pair", "en-is", "--offline").read_text()


def test_a_pair_that_no_index_has_writes_nothing(init, tmp_path):
    with pytest.raises(SystemExit, match="no corpus that can be read for en-qq"):
        init("--pair", "en-qq")
    assert not (tmp_path / "new").exists()


def test_with_only_test_sets_the_config_asks_for_text(tmp_path):
    starter = public_starter("a", ("en", "is"), [entry("flores-devtest")], [])
    assert "no training text for en-is" in starter.summary
    assert list(parse_experiment(saved(tmp_path, starter)).corpora) == ["own"]


@pytest.mark.parametrize("pair", ["en", "english-icelandic", "en-en", "en_is"])
def test_what_is_not_a_pair_is_refused(init, capsys, pair):
    with pytest.raises(SystemExit):
        init("--pair", pair)
    assert re.search("is not a pair such as|one language on both", capsys.readouterr().err)


def test_an_existing_config_stays(init):
    init().write_text("mine")
    with pytest.raises(SystemExit, match="exists already"):
        init()


def saved(folder, starter):
    (folder / "config.yaml").write_text(starter.text, encoding="utf-8")
    return read_yaml(folder / "config.yaml")


@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(st.text("a1 :#{}[],&*!|>'\"\\%@\n\t-é", min_size=1))
@example("a\nsystems: {b: 1} # c\u2028d\x85")
@example("null")
@example("2024")
@example("😀\x00")
def test_names_stay_text(tmp_path_factory, name):
    on = replace(entry(name, 10), title=name)
    older = replace(on, release="v0", title=f"{name}0")
    off = replace(entry("XLEnt"), title=name)
    starter = public_starter(name, ("en", "is"), [on, older, off], [])
    experiment = parse_experiment(saved(tmp_path_factory.mktemp("text"), starter))
    assert [corpus.opus for corpus in experiment.corpora.values()] == [name]
