"""Keys name the entries of existing stores, so a key may change only with what it stands for."""

from dataclasses import replace

import pytest

from stillhouse.config.recipe import Training
from stillhouse.config.sources import Limits
from stillhouse.graph import stages
from stillhouse.graph.experiment import experiment_graph
from stillhouse.graph.jobs import WORK, Job
from stillhouse.store.keys import job_key

CONFIG = {
    "name": "old",
    "pairs": ["en-de"],
    "corpora": {
        "files": {"path": "data/train.{lang}"},
        "table": {"url": "https://example.org/a.tsv", "sha256": "a" * 64, "langs": ["en", "de"]},
        "site": {"crawl": "https://example.org", "limits": {"pages": 5}},
        "named": {"opus": "Europarl/v8"},
        "mono": {"path": "data/mono.{lang}", "monolingual": True},
        "mined": {"mine": "mono"},
    },
    "valid": {"path": "data/valid.{lang}"},
    "tests": {"test": {"path": "data/test.{lang}"}},
    "comet": "Unbabel/wmt22-comet-da",
    "systems": {
        "hub": {"pretrained": "google-t5/t5-small", "finetune": {"data": "files"}},
        "theirs": {"translations": "data/test.de"},
        "new": {
            "model": {"preset": "tiny", "parallel": "fertility"},
            "data": "files",
            "robust": {"typos": 0.1, "spans": 0.06, "tags": 0, "terms": 0},
            "embeddings": {"corpora": "mono"},
            "features": {"hub": "distilbert/distilbert-base-uncased"},
        },
    },
}
# The start of the keys that release 0.1.0 gives these jobs, if every input has the checksum "0".
RELEASED = {
    "score": "2ad667c4 55942325",
    "fetch_from_hub": "19a72efc 6a752655",
    "fetch": "2962fdd9 657233a5",
    "gather": "1a35c876 2977023b 4f2cb50f 75faab6b",
    "finetune": "8cf5c8a9",
    "adopt_hub": "950284b4",
    "test": "ff7f622c",
    "comet": "de969ef4",
    "outside": "5aedc54f",
    "crawl": "5ad37083",
    "extract": "359fda02",
    "encoder": "8a1047f2",
    "align": "8ab4552d",
    "read_crawled": "eaa9740a",
    "fetch_named": "a1848772",
    "read_named": "5500af9e",
    "mine": "96dce1d0",
    "subwords": "959e23ba",
    "vary": "d3e3dd31",
    "binarise": "a832c4ae",
    "fertilities": "ad032d0d",
    "hub_encoder": "88140570",
    "vectors": "d1420391",
    "robustness": "e1bd7888",
    "measure": "445d31da",
}
RELEASED_AT_2 = ("read_named", "test", "score")


def key(call):
    return job_key(Job(call.stage, "", call.arguments, None), str)


@pytest.mark.parametrize("stage", RELEASED)
def test_job_of_a_released_store_keeps_its_key_unless_its_version_is_raised(stage):
    version = 2 if stage in RELEASED_AT_2 else 1
    jobs = [job for job in experiment_graph(CONFIG).needed if job.stage.name == stage]
    as_released = (replace(job, stage=replace(job.stage, version=version)) for job in jobs)
    keys = {job_key(job, lambda _: "0")[:8] for job in as_released if not job.published}
    assert keys == set(RELEASED[stage].split())


def test_key_follows_a_changed_default():
    def crawl(limits):
        return key(stages.crawl(work=WORK, urls=[], langs=[], limits=limits))

    # A subclass stands for a later release, whose class has the same name and another default.
    for kind, name, value in ((Limits, "depth", 3), (Training, "momentum", 0.5)):
        changes = {"__annotations__": {name: type(value)}, name: value, "__module__": __name__}
        later = type(kind.__name__, (kind,), changes)
        assert crawl(kind()) != crawl(later()) == crawl(kind(**{name: value}))
        assert crawl(kind()) == crawl(later(**{name: getattr(kind(), name)}))
