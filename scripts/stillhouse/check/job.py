"""The check's job on one `hardware`: the devices, the trial and the speeds."""

import platform
import time
from pathlib import Path

from stillhouse.check.findings import Findings, doing
from stillhouse.check.text import easy_text, varied_text
from stillhouse.check.timing import time_workload
from stillhouse.check.trial import training_remedy, try_training
from stillhouse.config.recipe import Training
from stillhouse.plan.workload import Workload
from stillhouse.runtime.hardware import Compute, first_card, processor_name, require_gpu


def check_hardware(
    out: Path,
    work: Path,
    compute: Compute,
    text: Path,
    training: Training,
    models: list[tuple[Workload, list[str]]],
    trial: bool,
    seconds: float,
) -> None:
    """Run the trial if asked, then time one model after another until `seconds` have passed."""
    findings = Findings(passed=[f"{compute}: {_devices(compute)}"])
    if trial:
        findings.passed += try_training(work, compute, easy_text(text), training.precision)
    deadline = time.monotonic() + seconds
    for number, (workload, systems) in enumerate(models):
        if number and time.monotonic() > deadline:
            findings.untimed += systems
            continue
        with doing(f"timing {', '.join(systems)} on {compute}", training_remedy(compute)):
            speed = time_workload(work / f"model{number}", compute, varied_text(text), workload)
        findings.speeds.append((systems, speed))
    findings.save(out)


def _devices(compute: Compute) -> str:
    import torch

    device = f"{processor_name()}, which needs no driver"
    if compute.gpu:
        require_gpu(compute.processes)
        driver = first_card().driver if torch.version.cuda else f"ROCm {torch.version.hip}"
        device = f"{torch.cuda.get_device_name()}, {driver}"
    return f"{device}, torch {torch.__version__}, on {platform.node()}"
