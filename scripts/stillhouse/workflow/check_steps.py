"""The steps of `stillhouse check`: its text, one job for each `hardware` in use, and the lock."""

from collections import defaultdict
from typing import Any

from stillhouse.config.schema import Check
from stillhouse.config.systems import Hardware, Trained
from stillhouse.plan.workload import Workload
from stillhouse.workflow.steps import Steps
from stillhouse.workflow.system_steps import SystemSteps
from stillhouse.workflow.texts import Texts

_TIMING_SECONDS = 120  # for all jobs together; after it, each starts on no further model


def add_check_steps(check: Check, steps: Steps) -> None:
    groups = _by_hardware(check, steps)
    batches = [workload.training.batch_tokens for group in groups.values() for workload, _ in group]
    text = steps.add(
        "check_text", "check", {}, size=check.subwords.size, batch_tokens=max(batches, default=0)
    )
    tried = set()
    for number, (hardware, tokens) in enumerate(sorted(groups, key=_ranks, reverse=True), 1):
        models = groups[hardware, tokens]
        training: dict[str, Any] = {"batch_tokens": tokens} if tokens else {}
        training["precision"] = models[0][0].training.precision if models else "auto"
        steps.add(
            "check_hardware",
            f"check{number}",
            {"text": text},
            hardware,
            training=training,
            models=[{"workload": w.model_dump(), "systems": names} for w, names in models],
            trial=hardware.device not in tried,  # on the most ranks of each kind of device
            seconds=_TIMING_SECONDS / len(groups),
        )
        tried.add(hardware.device)
    lockers = Hardware(device="cpu", threads=1, devices=1, nodes=check.check.lock_nodes)
    steps.add("check_lock", "lock", {}, lockers)


def _ranks(group: tuple[Hardware, int]) -> tuple[int, ...]:
    hardware, tokens = group
    return hardware.nodes, 1 if hardware.devices == "auto" else hardware.devices, tokens


def _by_hardware(
    check: Check, steps: Steps
) -> dict[tuple[Hardware, int], list[tuple[Workload, list[str]]]]:
    """Each workload with its systems, the largest first, by hardware and batch.

    The batch counts only on one machine, where it decides how many GPUs a model gets.
    """
    hardware_of = SystemSteps(Texts(check, steps)).training.hardware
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
