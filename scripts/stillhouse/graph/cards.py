"""The job that publishes a model, with what its card says about where it comes from."""

from stillhouse.config.origin import Origin, describe_data, origin_of
from stillhouse.config.systems import Shipped
from stillhouse.config.values import file_name
from stillhouse.graph import stages
from stillhouse.graph.data import Dataset
from stillhouse.graph.pairs import Pair
from stillhouse.graph.systems import SystemJobs


def publish_model(systems: SystemJobs, name: str, pair: Pair, repeat: int, shown: str) -> Origin:
    """Publish one of a system's seeds under the name `shown`, and return its origin."""
    graph, experiment, model = systems.graph, systems.experiment, systems.model(name, pair, repeat)
    jobs, counted = graph.upstream([model]), systems.pairs.counted()
    # The kept copy of a held-out set appears only after the first run, and is no source.
    inputs = (path for job in jobs if job.rule != "hold_out" for path in job.paths())
    files = (path for path in inputs if path not in graph.jobs)
    fetched = [job.settings for job in jobs if job.stage == stages.fetch]
    cleaned = [job for job in jobs if job.stage == stages.clean]
    shards = [(counted[job.path][1][0], job.settings["shard"]) for job in cleaned]
    origin = origin_of(experiment, name, (corpus for corpus, _ in shards))
    has_members = isinstance(experiment.systems[name], Shipped)
    members = systems.members(name, pair, repeat) if has_members else []
    call = stages.publish_model(
        model=model,
        name=shown,
        files=list(dict.fromkeys(files)),
        downloads={each["sha256"]: file_name(each["origin"]) for each in fetched},
        store=str(experiment.store),
        origin=origin,
        data=[list(map(_describe, member.datasets)) for member in members],
        cleaned=[job.path for job in cleaned],
        shards=shards,
        chosen_for=str(experiment.basis) if experiment.basis else None,
    )
    direction = "-".join(pair)
    graph.publish(f"{direction}/{shown}", call, f"{direction}/models/{shown}")
    return origin


def _describe(dataset: Dataset) -> str:
    langs = "-".join(dict.fromkeys(dataset.pair))
    return f"{langs}: {describe_data(dataset.entry, dataset.corpora)}"
