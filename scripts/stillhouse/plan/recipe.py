"""Find the basis of the default recipe's choices, fit them into `hours`, and describe them."""

from bisect import bisect_left
from collections.abc import Mapping
from pathlib import Path
from textwrap import fill, indent
from typing import Any

from tabulate import tabulate

from stillhouse.cluster.resources import compute_for
from stillhouse.config.basis import Basis
from stillhouse.config.default_recipe import SYSTEMS, TIERS, tier_of
from stillhouse.config.origin import origin_of
from stillhouse.config.presets import BUDGETS
from stillhouse.config.systems import Trained
from stillhouse.corpus.folder import lines_in
from stillhouse.errors import UserError
from stillhouse.graph.experiment import cleaned_texts, experiment_graph
from stillhouse.graph.jobs import Graph
from stillhouse.graph.pairs import PairJobs
from stillhouse.plan.clock import duration
from stillhouse.plan.costs import Costs
from stillhouse.plan.describe import find_mirrored
from stillhouse.plan.sizes import Sizes
from stillhouse.store.survey import survey

_EFFORTS = [float(f"{0.85**step:.2g}") for step in range(44)]
_LEAST_EFFORT = 0.1  # with less, a smaller tier's models learn more in the same time
_PLANNED_SHARE = 0.8  # of the hours, as the estimates are rough
_JOB_SECONDS = 1  # to start one

Places = dict[Path, Path | None]


def find_basis(settings: Mapping[str, Any], graph: Graph, has_gpu: bool) -> Basis:
    """Measure the cleaned text, or guess its size if it is not there yet, and fit the hours.

    Unless the config names the kind of device, that of the first run holds from then on.
    """
    experiment, texts = graph.experiment, cleaned_texts(PairJobs(graph))
    recorded, device = Basis.read(experiment.name, experiment.pairs), experiment.hardware.device
    gpu = (recorded.gpu if recorded else has_gpu) if device == "auto" else device == "gpu"
    entries = survey(graph, graph.upstream(texts.values()), read_only=True).entries
    places = {path: entry or find_mirrored(graph.jobs[path]) for path, entry in entries.items()}
    sizes, counts = Sizes(graph, places), {}
    for langs, text in texts.items():
        entry, guess = entries[text], sizes.of(text)
        counts[langs] = lines_in(entry) if entry else round(guess.side_mb / guess.line_mb)
    measured = all(map(entries.get, texts.values()))
    if not (measured or all(counts.values())):
        return Basis(gpu=gpu)
    basis = Basis(
        gpu=gpu,
        pairs={"-".join(langs): count for langs, count in counts.items() if len(langs) == 2},
        monolingual={langs[0]: count for langs, count in counts.items() if len(langs) == 1},
        measured=measured,
    )
    return _fitted(settings, basis, places, 3600 * experiment.hours) if experiment.hours else basis


def _fitted(settings: Mapping[str, Any], basis: Basis, places: Places, limit: float) -> Basis:
    """Lower the budgets, and then the tier, until the run is estimated to take `limit` seconds."""

    def seconds(each: Basis) -> float:
        return _seconds(experiment_graph(settings, each), each.gpu, places) / _PLANNED_SHARE

    tiers = list(TIERS)
    for tier in reversed(tiers[: tiers.index(tier_of(basis)) + 1]):
        steps = [
            basis.model_copy(update={"largest_tier": tier, "effort": effort})
            for effort in _EFFORTS
            if effort >= _LEAST_EFFORT or tier == tiers[0]
        ]
        if seconds(steps[-1]) <= limit:
            return steps[bisect_left(steps, True, key=lambda each: seconds(each) <= limit)]
    if basis.measured:
        least = duration(seconds(steps[-1]))
        raise UserError(f"config: hours: even the shortest run needs {least}; allow at least that")
    return steps[-1]


def _seconds(graph: Graph, gpu: bool, places: Places) -> float:
    """Add up the jobs' estimates at the usual speeds, from the cleaned text alone.

    Nothing that a run or a check leaves behind may count, or the next run would choose otherwise.
    """
    costs = Costs(graph, dict.fromkeys(graph.jobs) | places)
    costs.speeds.all = []
    jobs = (job for job in graph.needed if job.rule != "hold_out")
    return sum(_JOB_SECONDS + costs.of(job, compute_for(job, gpu, 0)).seconds for job in jobs)


def describe_recipe(graph: Graph) -> str:
    """Say what the default recipe chose, with the config's changes."""
    experiment, basis = graph.experiment, graph.experiment.basis
    assert basis
    rows = [["subwords", f"{experiment.subwords.size:,} pieces"]]
    for name, system in experiment.systems.items():
        if name in SYSTEMS and isinstance(system, Trained):
            shape, training = system.model, system.training.model_dump(exclude_none=True)
            lines = [
                f"{shape.encoder_layers}+{shape.decoder_layers} layers of width {shape.width}"
                + f", starting from `{system.init}`" * bool(system.init)
                + ", for all the pairs" * bool(system.pairs),
                "data: " + "; ".join(origin_of(experiment, name, [])["systems"][name]["data"]),
                ", ".join(f"{k}: {training[k]:g}" for k in (*BUDGETS, "dropout") if k in training),
            ]
            rows.append([name, "\n".join(fill(line, 84) for line in lines)])
    within = f", within {experiment.hours:g} hours" if experiment.hours else ""
    head = f"The default recipe chooses its {tier_of(basis)} tier for {basis}{within}."
    head += " It chooses again once the text is cleaned." * (not basis.measured)
    return f"{fill(head, 100)}\n{indent(tabulate(rows, tablefmt='plain'), '  ')}\n"
