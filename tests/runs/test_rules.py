"""The workflow as a Snakemake user meets it: its rules, its options, and its use as a module."""

import inspect
import json
import pkgutil
import re

import pandas as pd
import pytest
import toy
import web
from conftest import ROOT
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ResourceSettings

from stillhouse.corpus.folder import lines_in, rows_of
from stillhouse.graph import stages
from stillhouse.graph.jobs import Stage

STAGES = [each for each in vars(stages).values() if isinstance(each, Stage)]
MODULE = """
configfile: "config.yaml"

module stillhouse:
    snakefile: "{root}/Snakefile"
    config: config

use rule * from stillhouse as mt_*

use rule train from stillhouse as mt_train with:
    message: "My own words for {{wildcards.model}}"

rule without_dogs:
    input: "results/toy/work/clean/real.de-en"
    output: "filtered.tsv"
    params: word="{word}"
    run:
        from xopen import xopen
        with xopen(f"{{input}}/text.tsv.zst") as pairs, open(output[0], "w") as kept:
            kept.writelines(pair for pair in pairs if params.word not in pair)
"""
SHOWING_REQUESTS = """
import json
onstart:
    jobs = workflow.dag.needrun_jobs()
    sys.exit(json.dumps({j.rule.name: [j.threads, j.resources.get("mem_mb")] for j in jobs}))
"""


@pytest.fixture
def rules(project, monkeypatch):
    monkeypatch.chdir(project)
    toy.save_config(project, toy.config())
    with SnakemakeApi() as api:
        workflow = api.workflow(ResourceSettings(cores=1), snakefile=ROOT / "Snakefile")._workflow
        return {rule.name: rule for rule in workflow.rules}


def test_each_rule_says_what_it_does_and_names_every_input_of_its_functions(rules):
    assert len({rule.docstring for rule in rules.values()} - {None}) == len(rules)
    taken = {name: {"config"} for name in rules.keys() - {"all", "downloads"}}
    for stage in (stage for stage in STAGES if not stage.name.startswith("check_")):
        function = pkgutil.resolve_name(stage.function._name)
        _, *parameters = inspect.signature(function).parameters.values()
        kinds = {each.name: each.annotation for each in parameters}
        if "borrowed" in kinds:
            kinds |= kinds.pop("borrowed").__args__[0].__annotations__
        taken[stage.rule] |= {
            n for n in kinds.keys() - {"work", "board"} if "Path" in str(kinds[n])
        }
    assert {name: set(rules[name].input.keys()) for name in taken} == taken


def test_rule_graph_in_the_docs_is_the_demos(tmp_path):
    def edges(mermaid):
        names = dict(re.findall(r"(id\d+)\[(\w+)\]", mermaid))
        return {(names[a], names[b]) for a, b in re.findall(r"(id\d+) --> (id\d+)", mermaid)}

    drawn = toy.snakemake(
        "--configfile", ROOT / "config.yaml", "--rulegraph", "mermaid-js", cwd=tmp_path
    )
    assert {("merge", "augment"), ("binarise", "train"), ("train", "train")} < edges(drawn.stdout)
    assert edges((ROOT / "docs/workflow.md").read_text()) == edges(drawn.stdout)
    assert not (tmp_path / "results").exists()


def test_summary_and_dry_run_show_what_a_change_affects_and_change_nothing(finished_copy):
    config = toy.config()
    config["systems"]["student"]["training"]["rate"] = 0.001
    toy.save_config(finished_copy, config)
    rows = [
        line.split("\t")
        for line in toy.snakemake("--summary", cwd=finished_copy).stdout.split("\n")
    ]
    pending = {row[0] for row in rows if row[-1] == "update pending"}
    assert {path for path in pending if "/train/" in path} == {
        "results/toy/work/train/en-de.student"
    }
    assert "results/toy/scores.tsv" in pending
    dry = toy.snakemake("--dry-run", "--forceall", cwd=finished_copy)
    assert "Train en-de.teacher" in dry.stdout + dry.stderr
    assert not toy.run(finished_copy, toy.config(), "--until", "score")


def test_until_reaches_a_job_that_follows_one_of_its_own_rule(project):
    config = toy.one_system(toy.BRIEF)
    toy.build(project, config, until="train")
    config["systems"]["second"] = toy.system(["real"], toy.BRIEF, init="baseline")
    computed = toy.run(project, config, "--until", "train")
    assert computed == {("train", "en-de.baseline"), ("train", "en-de.second")}


def test_any_rule_takes_threads_and_resources(project):
    toy.save_config(project, toy.config())
    options = "--set-threads", "binarise=2", "--set-resources", "subwords:mem_mb=12345"
    toy.write(project / "Snakefile", [f'include: "{ROOT}/Snakefile"', SHOWING_REQUESTS])
    asked = toy.snakemake("all", *options, cwd=project, snakefile="Snakefile").stderr
    asked = json.loads(asked.splitlines()[-1])
    assert (asked["binarise"][0], asked["subwords"][1]) == (2, 12345)


def test_forced_crawl_fetches_again_and_everything_after_it_follows(project, site):
    def publish(names):
        for lang in ("en", "de"):
            links = "".join(f'<a href="/{x}/{name}">.</a>' for name in names for x in ("en", "de"))
            site.pages |= {f"/{lang}/{n}": web.page(web.paragraphs(n, lang)) for n in names}
            site.pages["/"] = f"<html><body>{links}</body></html>"

    def pairs():
        return lines_in(project / "results/toy/work/read/site.de-en")

    corpus = {"crawl": site.url + "/", "align": "fast", "limits": {"delay": 0}}
    config = toy.untrained(corpora={"site": corpus}, clean={"language_id": "none"})
    target, names = "results/toy/work/read/site.de-en", list(web.ARTICLES)
    publish(names[:1])
    toy.run(project, config, target)
    counts = [pairs()]
    publish(names[:2])
    assert not toy.run(project, config, target)
    forced = toy.run(project, config, target, "--forcerun", "crawl")
    assert {rule for rule, _ in forced} == {"crawl", "extract", "align", "read"}
    counts.append(pairs())
    publish(names)
    toy.only(project, "results/toy/work/crawl/*").resolve().rename(project / "deleted")
    toy.run(project, config, target)
    assert counts[0] < counts[1] < pairs()


def test_forced_job_that_writes_the_same_bytes_stops_there(finished_copy):
    options = "--until", "train", "--forcerun", "results/toy/work/binarise/real.de-en"
    assert toy.run(finished_copy, toy.config(), *options) == {("binarise", "real.de-en")}


def test_module_with_a_rule_of_the_users_feeding_training(project):
    config = toy.one_system(toy.BRIEF) | {"subwords": {"size": 500, "corpora": ["filtered"]}}
    config["corpora"]["filtered"] = {"path": "filtered.tsv", "langs": ["de", "en"]}
    config["systems"]["baseline"]["data"] = ["filtered"]
    config["clean"]["skip"] = ["unlikely pair"]

    def run(word, *options):
        toy.write(project / "Snakefile", [MODULE.format(root=ROOT, word=word)])
        return toy.run(project, config, *options, snakefile="Snakefile")

    def trained_on():
        return {
            w
            for row in rows_of(project / "results/toy/work/deduplicate/filtered.de-en")
            for w in row[1].split()
        }

    assert ("train", "en-de.baseline") in run("dog")
    assert trained_on() & {"cat", "dog"} == {"cat"}
    assert list(pd.read_csv(project / "results/toy/scores.tsv", sep="\t").system) == [
        "copy",
        "baseline",
    ]
    again = toy.snakemake(cwd=project, snakefile="Snakefile")
    assert "Nothing to be done" in again.stderr
    assert ("train", "en-de.baseline") in run("cat", "--until", "mt_train")
    assert trained_on() & {"cat", "dog"} == {"dog"}
    assert run("cat", "--until", "mt_train", "--forcerun", "mt_train") == {
        ("train", "en-de.baseline")
    }
