"""Warn of a model that is far too large for its training text."""

from stillhouse.graph import stages
from stillhouse.graph.jobs import Graph
from stillhouse.plan.sizes import Sizes
from stillhouse.plan.workload import Workload

_MOST_WEIGHTS_A_PIECE = 15
_HARMLESS_WEIGHTS = 10e6  # the small presets suit any amount of text


def oversized(graph: Graph) -> list[str]:
    """Write a warning for each such model that starts from nothing, if its text's size is known."""
    sizes, warnings = Sizes(graph, {}), []
    for job in graph.needed:
        if job.stage != stages.train or "init" in job.inputs:
            continue
        shape, training = job.settings["shape"], job.settings["training"]
        size = graph.experiment.subwords.size
        weights = Workload(shape=shape, training=training, vocabulary=size).parameters
        if weights <= _HARMLESS_WEIGHTS:
            continue
        texts = [text.side_mb for text in sizes.inputs_of(job, "data")]
        pieces = sum(texts) * sizes.pieces_per_mb
        if all(texts) and weights > _MOST_WEIGHTS_A_PIECE * pieces:
            warnings.append(
                f"warning: {job.name} has {weights / 1e6:,.0f} million weights for about "
                f"{pieces / 1e6:.2g} million pieces of text, and will overfit; choose a smaller "
                "preset, or leave out `systems` to have one chosen"
            )
    return warnings
