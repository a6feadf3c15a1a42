"""The jobs of `stillhouse check`: its text, one job for each `hardware` in use, and the lock."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from stillhouse.config.load import parse_experiment
from stillhouse.config.recipe import Training
from stillhouse.config.schema import Check
from stillhouse.config.systems import Hardware, Trained
from stillhouse.graph import stages
from stillhouse.graph.jobs import COMPUTE, WORK, Graph
from stillhouse.graph.pairs import PairJobs
from stillhouse.graph.systems import SystemJobs
from stillhouse.plan.speeds import CHECKS
from stillhouse.plan.workload import Workload

_TIMING_SECONDS = 120  # for all jobs together; after it, each starts on no further model


def check_graph(settings: Mapping[str, Any]) -> Graph:
    """Work out the check's jobs. Each check has a folder and a part of the store to itself."""
    check = parse_experiment(settings, Check)
    assert isinstance(check, Check)
    store = check.store / f"check.{check.name}"
    graph = Graph(check.model_copy(update={"store": store}), CHECKS / check.name)
    groups = _by_hardware(check, graph)
    batches = [workload.training.batch_tokens for group in groups.values() for workload, _ in group]
    call = stages.check_text(size=check.subwords.size, batch_tokens=max(batches, default=0))
    text, tried = graph.add("check", call), set()
    for number, (hardware, tokens) in enumerate(sorted(groups, key=_ranks, reverse=True), 1):
        models = groups[hardware, tokens]
        training = Training(precision=models[0][0].training.precision if models else "auto")
        call = stages.check_hardware(
            text=text,
            training=training.model_copy(update={"batch_tokens": tokens} if tokens else {}),
            models=models,
            trial=hardware.device not in tried,  # on the most ranks of each kind of device
            seconds=_TIMING_SECONDS / len(groups),
            work=WORK,
            compute=COMPUTE,
        )
        graph.add(f"check{number}", call, hardware)
        tried.add(hardware.device)
    lockers = Hardware(device="cpu", threads=1, devices=1, nodes=check.check.lock_nodes)
    graph.add("lock", stages.check_lock(work=WORK, compute=COMPUTE), lockers)
    graph.targets = list(graph.jobs)
    return graph


def _ranks(group: tuple[Hardware, int]) -> tuple[int, ...]:
    hardware, tokens = group
    return hardware.nodes, 1 if hardware.devices == "auto" else hardware.devices, tokens


def _by_hardware(
    check: Check, graph: Graph
) -> dict[tuple[Hardware, int], list[tuple[Workload, list[str]]]]:
    """Group each workload with its systems, the largest first, by hardware and batch.

    The batch counts only on one machine, where it decides how many GPUs a model gets.
    """
    hardware_of = SystemJobs(PairJobs(graph)).training.hardware
    found: dict[tuple[Hardware, int], dict[str, tuple[Workload, list[str]]]] = defaultdict(dict)
    for name, system in check.systems.items():
        if isinstance(system, Trained):
            objectives = [getattr(data, "objective", "translate") for data in system.data]
            workload = Workload.of(system.model, system.training, check.subwords.size, objectives)
            tokens = 0 if check.check.cluster else system.training.batch_tokens
            # Compared with their defaults filled in, so that one that is spelled out adds no job.
            group = found[Hardware(**hardware_of(name).model_dump()), tokens]
            group.setdefault(workload.model_dump_json(), (workload, []))[1].append(name)
    return {
        key: sorted(group.values(), key=lambda each: -each[0].parameters)
        for key, group in found.items()
    } or {(check.hardware, 0): []}
