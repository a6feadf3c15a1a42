"""A made-up language pair that a very small model learns in seconds, and ways to run it."""

import copy
import os
import random
import subprocess
import sys
import time
from contextlib import chdir
from itertools import takewhile
from pathlib import Path

from ruamel.yaml import YAML

from stillhouse.corpus.funnel import read_outcomes
from stillhouse.graph.experiment import experiment_graph
from stillhouse.runtime.hardware import Compute
from stillhouse.runtime.paths import ROOT
from stillhouse.store.entries import Store
from stillhouse.workflow.execute import run_job

ENGLISH = (
    "red blue green dog cat bird house tree runs sleeps sees small old water child sun".split()
)
GERMAN = """rot blau grün hund katze vogel haus baum läuft schläft sieht klein alt wasser kind
    sonne""".split()
WORDS = dict(zip(ENGLISH, GERMAN, strict=True))
MODEL = {"preset": "tiny", "encoder_layers": 1, "width": 64, "feed_forward": 64, "heads": 2}
LEARNS = {"updates": 150, "batch_tokens": 512, "dropout": 0, "validate_every": 50}
BRIEF = {**LEARNS, "updates": 6, "validate_every": 3}
AFTER_TRAINING = """package translate perplexity robustness score measure publish_model
    publish_translation scores_table summary_table lengths_table efficiency_table robustness_table
    compute_table lines_table html_report""".split()


def sentences(count, seed):
    draw = random.Random(seed)
    return [" ".join(draw.sample(ENGLISH, draw.randint(3, 7))) + " ." for _ in range(count)]


def in_german(sentence):
    return " ".join(WORDS.get(word, word) for word in sentence.split())


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def write_data(folder):
    for seed, (name, count) in enumerate({"train": 1500, "valid": 40, "test": 40}.items()):
        write(folder / f"data/{name}.en", sentences(count, seed))
        write(folder / f"data/{name}.de", map(in_german, sentences(count, seed)))
    write(folder / "data/mono.en", sentences(300, 10))
    write(folder / "data/mono.de", map(in_german, sentences(300, 11)))


def system(data, training=LEARNS, **settings):
    """Describe a system. One that is no student has plain data, which it learns sooner."""
    if not settings.get("teacher") and not any("distill" in entry for entry in data):
        settings.setdefault("robust", False)
    return copy.deepcopy({"model": MODEL, "data": data, "training": training, **settings})


def config(training=LEARNS, **changes):
    return {
        "name": "toy",
        "pairs": ["en-de"],
        "corpora": {
            "real": {"path": "data/train.{lang}"},
            "mono": {"path": "data/mono.{lang}", "monolingual": True},
        },
        "valid": {"path": "data/valid.{lang}"},
        "tests": {"test": {"path": "data/test.{lang}"}},
        "clean": {"language_id": "train"},
        "subwords": {"size": 500},
        "benchmark": False,
        "hardware": {"threads": 1},
        "systems": {
            "baseline": system(["real"], training),
            "teacher": system(["real", {"backtranslate": "mono", "with": "baseline"}], training),
            "student": system(
                [{"distill": ["real", "mono"], "with": "teacher"}], training, export="int8"
            ),
        },
        **changes,
    }


def one_system(training=LEARNS, **settings):
    corpora = {"real": {"path": "data/train.{lang}"}}
    systems = {"baseline": system(["real"], training, **settings)}
    return config(systems=systems, corpora=corpora, clean={"language_id": "none"})


def graph_of(folder, settings):
    with chdir(folder):
        graph = experiment_graph(settings)
        graph.check_user_files()
    return graph


def build(folder, settings, compute=Compute(), until=None, skip=("html_report",)):
    """Run every job in this process, and return the stored ones that had to be computed."""
    graph, computed = graph_of(folder, settings), []
    with chdir(folder):
        for job in takewhile(lambda job: job.rule != until, graph.needed):
            if job.rule not in skip and run_job(job, Store(graph.experiment.store), compute):
                computed += [] if job.published else [job]
    return computed


def save_config(folder, settings):
    YAML().dump(settings, folder / "config.yaml")


def command(*arguments):
    return [sys.executable, "-m", "stillhouse", *map(str, arguments)]


def stillhouse(*arguments, cwd=None, stdin="", env=None):
    return subprocess.run(
        command(*arguments),
        cwd=cwd,
        input=stdin,
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def snakemake(*arguments, cwd, snakefile=ROOT / "Snakefile"):
    """Call Snakemake itself, as a user of the checkout does."""
    plain = [sys.executable, "-m", "snakemake", "--snakefile", snakefile, "--cores", "2"]
    return subprocess.run(
        [*plain, *map(str, arguments)], cwd=cwd, capture_output=True, encoding="utf-8", check=False
    )


def run(folder, settings, *options, snakefile=ROOT / "Snakefile"):
    """Run Snakemake on a config, and return the rule and name of each job that it computed."""

    def entries():
        return {(p.parent, p.stat().st_mtime_ns) for p in folder.glob("results/.store/*/*/.mani*")}

    before = entries()
    save_config(folder, settings)
    result = snakemake(*options, cwd=folder, snakefile=snakefile)
    assert result.returncode == 0, result.stderr
    made = {entry.resolve() for entry, _ in entries() - before}
    links = (folder / "results" / settings["name"]).glob("work/*/*")
    return {(link.parent.name, link.name) for link in links if link.resolve() in made}


def untrained(**changes):
    """A config that only scores a file, for tests that need a whole run and no model."""
    return config(systems={"theirs": {"translations": "data/test.de"}}, **changes)


def counts(folder):
    """What a job kept and dropped, for each corpus that it read."""
    found = {}
    for corpus, reason, lines, _ in read_outcomes(folder):
        found.setdefault(corpus, {})[reason] = lines
    return found


def only(folder, pattern):
    (found,) = Path(folder).glob(pattern)
    return found


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def checkpoints(folder):
    return sorted(folder.glob("results/.store/train/*.work/update*.pt"))


def training_log(folder):
    return "".join(log.read_text() for log in folder.glob("results/toy/logs/train/*.log"))


def final_weights(folder):
    return (folder / "results/toy/en-de/models/baseline/model.bin").read_bytes()
