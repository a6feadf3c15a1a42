"""The jobs that write an experiment's tables, its held-out sets and its report."""

import re
from pathlib import Path
from typing import TypeVar

from stillhouse.config.cross_checks import needed_systems
from stillhouse.config.sweep import as_word
from stillhouse.graph import stages
from stillhouse.graph.jobs import Call
from stillhouse.graph.pairs import PairJobs
from stillhouse.graph.scores import ScoreJobs

T = TypeVar("T")
TABLE_FORMATS = (".tsv", ".md", ".tex")
REPORT_FILE, NOTICES = "report.html", "logs/notices"


def add_results(pairs: PairJobs, scored: ScoreJobs) -> None:
    """Publish the held-out sets, the tables and the report."""
    graph, experiment = pairs.graph, pairs.experiment
    models = [job.path for job in graph.jobs.values() if job.stage == stages.train]
    for job in [job for job in graph.jobs.values() if job.stage == stages.hold_out]:
        notice = graph.folder / NOTICES / f"{job.name}.txt"
        call = stages.publish_held_out(corpus=job.path, notice=str(notice))
        graph.publish(job.name, call, f"held-out/{job.name}.tsv")
    first = {pair: next(iter(pairs.corpora(pair).tests.items())) for pair in pairs.pairs}
    rows, translations = _unzip(scored.translations)
    call = stages.html_report(
        tables=[*_tables(pairs, scored, models), _lines_table(pairs)],
        tests=[text for _, text in first.values()],
        translated=translations,
        models=models,
        name=experiment.name,
        pairs=[
            {"pair": "-".join(pair), "source": pair[0], "target": pair[1], "test": test}
            for pair, (test, _) in first.items()
        ],
        translated_rows=rows,
        needs={name: needed_systems(system) for name, system in experiment.systems.items()},
    )
    graph.publish("", call, REPORT_FILE, "plots")


def _tables(pairs: PairJobs, scored: ScoreJobs, models: list[Path]) -> list[Path]:
    def table(call: Call) -> Path:
        return pairs.graph.publish("", call, *(call.stage.name + end for end in TABLE_FORMATS))

    experiment, tests = pairs.experiment, list(pairs.experiment.tests)
    ordered = sorted(
        scored.scores,
        key=lambda r: (experiment.pairs.index(r[0]["pair"]), tests.index(r[0]["test"])),
    )
    rows, results = _unzip(ordered)
    translating = (row for row, path in ordered if pairs.graph.jobs[path].stage == stages.score)
    names = [row["of"] for row in translating if row["of"]]
    usual = [name for name in ("baseline", *experiment.sweep("baseline")) if name in names]
    validated, validation = _unzip(scored.validation)
    sweeps = {
        name: {"sweep": sweep} | {key: as_word(value) for key, value in values.items()}
        for name, (sweep, values) in experiment.swept.items()
    }
    scores = table(
        stages.scores_table(
            scores=results,
            rows=rows,
            baseline=experiment.baseline or next(iter(usual + names), None),
            sweeps=sweeps or None,
            validation=validation or None,
            validation_rows=validated or None,
        )
    )
    (timed, timings), (tried, trials) = _unzip(scored.timings), _unzip(scored.robustness)
    efficiency = stages.efficiency_table(
        measures=timings, scores=scores, rows=timed, budget=experiment.budget
    )
    return [
        scores,
        table(stages.summary_table(scores=scores)),
        table(stages.lengths_table(scores=results, rows=rows)),
        table(efficiency),
        table(stages.robustness_table(results=trials, rows=tried)),
        table(stages.compute_table(models=models, names=[model.name for model in models])),
    ]


def _lines_table(pairs: PairJobs) -> Path:
    """Publish the counts of kept and dropped lines, and the dropped lines themselves."""
    counted = pairs.counted()
    rows = [
        (languages, path.parent.name, re.sub(r"\.shard\d+$", "", path.name), corpora)
        for path, (languages, corpora) in counted.items()
    ]
    pairs.graph.publish("", stages.dropped_table(texts=list(counted), rows=rows), "dropped.tsv")
    return pairs.graph.publish("", stages.lines_table(texts=list(counted), rows=rows), "lines.tsv")


def _unzip(results: list[tuple[T, Path]]) -> tuple[list[T], list[Path]]:
    return [row for row, _ in results], [path for _, path in results]
