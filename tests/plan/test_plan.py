"""What `plan` and the jobs' time requests expect: the amount of work, and its speed."""

import re

import pandas as pd
import pytest
import toy
from conftest import ROOT

from stillhouse.config.load import read_settings
from stillhouse.graph.experiment import experiment_graph
from stillhouse.plan.costs import Costs
from stillhouse.plan.describe import describe_plan
from stillhouse.plan.speeds import CHECKS, SPEEDS_FILE, Speed, Speeds
from stillhouse.plan.workload import Workload
from stillhouse.runtime.hardware import Compute

MULTI30K = ROOT / "resources/experiments/multi30k.yaml"
LONG = {"updates": 10**6, "batch_tokens": 512}


@pytest.fixture(autouse=True)
def here(project, monkeypatch):
    monkeypatch.chdir(project)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.delenv("STILLHOUSE_MIRRORS", raising=False)


def measured(graph, name, update, piece=1e-4, compute=Compute(), device="Chip"):
    """Save a system's speeds as a check would."""
    system = graph.experiment.systems[name]
    size = graph.experiment.subwords.size
    speed = Speed(
        workload=Workload.of(system.model, system.training, size, ["translate"]),
        compute=compute,
        device=device,
        precision="fp32",
        date="2020-01-01",
        scaled=False,
        disturbed=False,
        update_seconds=update,
        update_tokens=system.training.batch_tokens,
        piece_seconds={1: piece, 4: 3 * piece},
    )
    CHECKS.mkdir(parents=True, exist_ok=True)
    Speeds().save([speed])


def job_of(graph, rule, label=""):
    return next(job for job in graph.needed if job.rule == rule and label in job.name)


def hours_in(plan):
    return float(re.search(r"About ([\d.]+) hours", plan)[1])


def test_time_request_follows_the_newest_measurement(project):
    graph = toy.graph_of(project, toy.one_system(LONG))
    for update in (0.5, 0.01):
        measured(graph, "baseline", update)
        seconds = Costs(graph).of(job_of(graph, "train"), Compute()).seconds
        assert seconds == pytest.approx(update * 10**6, rel=0.02)
    assert len(Speeds().all) == 1


def test_decoding_goes_at_the_speed_of_its_beam(project):
    graph = toy.graph_of(project, toy.config())
    measured(graph, "baseline", 0.1, piece=1)
    costs = Costs(graph)
    greedy, searched = (job_of(graph, "decode", by) for by in ("baseline", "teacher"))
    sizes = {name: (project / "data" / name).stat().st_size for name in ("mono.de", "mono.en")}
    english = sizes["mono.en"] + (project / "data/train.en").stat().st_size
    ratio = costs.of(searched, Compute()).seconds / costs.of(greedy, Compute()).seconds
    assert ratio == pytest.approx(3 * english / sizes["mono.de"], rel=0.1)


def test_untimed_model_is_scaled_from_a_timed_one_on_its_kind_of_device(project):
    config = toy.one_system(LONG)
    config["systems"]["large"] = toy.system(["real"], LONG, model="base")
    graph = toy.graph_of(project, config)

    def seconds(label, compute=Compute()):
        return Costs(graph).of(job_of(graph, "train", label), compute).seconds

    before = seconds("baseline"), seconds("large"), seconds("large", Compute(gpu=True))
    measured(graph, "baseline", 0.1)
    assert seconds("large") / before[1] == pytest.approx(seconds("baseline") / before[0], rel=0.1)
    assert seconds("large", Compute(gpu=True)) == before[2]
    assert "The speeds are assumed" in describe_plan(graph, cluster=True)
    measured(graph, "large", 0.1, device="Another chip")
    assert [speed.device for speed in Speeds().all] == ["Another chip"]


def test_speeds_that_cannot_be_read_are_left_out(project):
    toy.write(project / SPEEDS_FILE, ['[{"older": "form"}]'])
    assert "are assumed" in describe_plan(toy.graph_of(project, toy.one_system()), cluster=False)


def test_clock_time_counts_cores_and_what_must_wait(project):
    config = toy.one_system(LONG)
    config["systems"]["other"] = toy.system(["real"], LONG | {"dropout": 0.3})
    measured(graph := toy.graph_of(project, config), "baseline", 0.036)
    assert hours_in(describe_plan(graph, False, cores=1)) == pytest.approx(20, rel=0.02)
    assert hours_in(describe_plan(graph, False, cores=8)) == pytest.approx(10, rel=0.02)
    config["systems"]["other"]["init"] = "baseline"
    plan = describe_plan(toy.graph_of(project, config), False, cores=8)
    assert hours_in(plan) == pytest.approx(20, rel=0.02)


def test_limit_on_lines_limits_the_decoding(project):
    def seconds(**limit):
        config = toy.config()
        config["systems"]["student"]["data"][0] |= limit
        measured(graph := toy.graph_of(project, config), "teacher", 0.1, piece=1)
        return Costs(graph).of(job_of(graph, "decode", "teacher"), Compute()).seconds

    assert seconds(lines=10) < seconds() / 10


def test_updates_of_the_demo_are_foreseen_before_any_download():
    graph = experiment_graph(read_settings([ROOT / "config.yaml"]))
    costs = Costs(graph)
    real = pd.read_csv(ROOT / "results/published/demo/compute.tsv", sep="\t")
    planned = {job.name: costs.updates(job) for job in graph.needed if job.rule == "train"}
    assert planned == pytest.approx(dict(zip(real.model, real.updates, strict=True)), rel=0.3)


def test_updates_of_multi30k_are_foreseen_from_a_mirror(real_data, monkeypatch):
    settings = read_settings([MULTI30K])
    for system in settings["systems"].values():
        system["robust"] = False  # the published run is the first release's, which added no pairs
    graph = experiment_graph(settings)
    assert re.search("At least .*not downloaded yet", describe_plan(graph, False), re.DOTALL)
    monkeypatch.setenv("STILLHOUSE_MIRRORS", str(real_data))
    for name in graph.experiment.systems:
        measured(graph, name, 3600)  # so that each CPU hour is an update
    plan = describe_plan(graph, cluster=False)
    real = pd.read_csv(ROOT / "results/published/multi30k/compute.tsv", sep="\t")
    rows = re.findall(r"^train (\S+) +1 +0 +([\d.]+)", plan, re.MULTILINE)
    planned = {model: float(hours) for model, hours in rows}
    assert planned == pytest.approx(dict(zip(real.model, real.updates, strict=True)), rel=0.3)
    assert "not downloaded" not in plan
