"""One run of Snakemake on an experiment: what happens before its first job and after its last."""

import platform
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from snakemake.settings.types import DeploymentMethod

from stillhouse.cluster import slurm
from stillhouse.cluster.resources import compute_for
from stillhouse.config.load import read_settings, with_data_from
from stillhouse.errors import UserError
from stillhouse.graph import stages
from stillhouse.graph.experiment import experiment_graph
from stillhouse.graph.jobs import Graph
from stillhouse.graph.tables import NOTICES, REPORT_FILE
from stillhouse.plan.oversized import oversized
from stillhouse.runtime.install import ensure_installed
from stillhouse.runtime.locks import locked
from stillhouse.status import notes
from stillhouse.status.agenda import Agenda, agenda_file
from stillhouse.status.display import DISPLAY
from stillhouse.status.states import Watcher
from stillhouse.store.claims import claiming
from stillhouse.store.entries import Store
from stillhouse.store.lineage import last_trained, record_lineages
from stillhouse.store.survey import Survey, survey
from stillhouse.workflow import outputs
from stillhouse.workflow.first_pass import settle_recipe
from stillhouse.workflow.requests import Requests
from stillhouse.workflow.run_note import RunNote, note_folder
from stillhouse.workflow.selection import named, selected
from stillhouse.workflow.until import restart_if_until_would_stall

Builder = Callable[[Mapping[str, Any]], Graph]
_RUNS: dict[tuple[int, str], "Run"] = {}  # each `use rule` of a module loads the Snakefile again


def load_run(workflow: Any, config: dict[str, Any], build: Builder = experiment_graph) -> "Run":
    """Give the run of Snakemake's `config`, which is completed in place."""
    given = workflow.config_settings
    with _plain_errors():
        if config == given.overwrite_config:
            # It has only what the command line gave. Snakemake read that as YAML 1.1.
            settings = read_settings(list(map(Path, given.configfiles)), given.config)
        else:
            settings = with_data_from(config, Path())
        if not workflow.is_main_process:
            settings = RunNote.read(str(settings.get("name"))).settings
        config.clear()
        config.update(settings)
        if (key := (id(workflow), repr(settings))) not in _RUNS:
            _RUNS[key] = Run(workflow, settings, build(settings))
    return _RUNS[key]


def ran_whole() -> bool:
    """Say whether this process has run for all of an experiment's results."""
    return any(run.is_whole for run in _RUNS.values())


class Run:
    """The state that a Snakefile's rules and handlers share."""

    def __init__(self, workflow: Any, settings: dict[str, Any], graph: Graph) -> None:
        self.graph, self.requests = graph, Requests(workflow, graph)
        self.config = note_folder(graph.folder.name)
        self.config.mkdir(parents=True, exist_ok=True)
        self._workflow, self._settings = workflow, settings
        self._started, self._held = time.time(), ExitStack()
        self.is_whole = False  # whether it has set out to make all of the results
        self._current: set[Path] | None = None
        slurm.keep_slurm_conf()
        if workflow.remote_exec:
            slurm.give_srun_the_conf()

    def begin(self) -> set[Path]:
        """Begin the run unless it has begun, and give the outputs that were up to date then.

        The first input function calls this. Snakemake's options are known by then, and it has not
        yet looked at any file. `onstart` comes too late, and a module has none.
        """
        if self._current is None:
            with _plain_errors():
                main = self._workflow.is_main_process
                self._current = self._bring_in_line() if main else set(self.graph.jobs)
        return self._current

    def finish(self) -> None:
        """Give up the store entries that the results no longer need, and print any new scores."""
        DISPLAY.stop()
        report = self.graph.folder / REPORT_FILE
        if report.exists() and report.stat().st_mtime >= self._started:
            with _plain_errors():
                self._claim(survey(self.graph))
            show_scores(self.graph.folder.absolute())
            self._warn()  # of text whose size was unknown at the start, too

    @cached_property
    def note(self) -> RunNote:
        if not self._workflow.is_main_process:
            return RunNote.read(self.graph.folder.name)
        options = self._workflow.dag_settings
        names = [*options.forcerun, *(options.targets if options.forcetargets else [])]
        forced = self.graph.jobs if options.forceall else named(self._workflow, self.graph, names)
        return RunNote(uuid.uuid4().hex, self._settings, sorted(map(str, forced)))

    def install(self, cluster: bool) -> None:
        """Get the libraries that the jobs need here or on a cluster, and the COMET model."""
        if DeploymentMethod.CONDA in self._workflow.deployment_settings.deployment_method:
            return
        jobs, gpus = self.graph.needed, self.requests.local_gpus
        with _plain_errors():
            ensure_installed(gpu=any(compute_for(job, cluster, gpus).gpu for job in jobs))
            scoring = (job for job in jobs if job.stage == stages.comet and not job.path.exists())
            if job := next(scoring, None):  # all have the same model
                from stillhouse.score.comet import download_comet

                download_comet(job.arguments["name"], job.arguments["folder"])

    def show_failures(self) -> None:
        """Print the cause and the log of each job that has failed."""
        DISPLAY.stop()
        for job, note in notes.failures(self.graph.folder / "logs").items():
            message = f"\nerror: {job} failed: {note.failure}\n  log: {note.log}"
            print(message, file=sys.stderr, flush=True)

    def _bring_in_line(self) -> set[Path]:
        """Find the outputs that are up to date, and make Snakemake see the others as outdated."""
        workflow, graph = self._workflow, self.graph
        graph.check_user_files(lambda p: any(r.is_producer(str(p)) for r in workflow.rules))
        if self.requests.executing:
            gpu = self.requests.cluster or self.requests.local_gpus > 0
            settle_recipe(workflow, self._settings, graph, gpu)
            until = {word: named(workflow, graph, [word]) for word in workflow.dag_settings.until}
            restart_if_until_would_stall(workflow, graph, until)
            self._lock()
        found = survey(graph)
        if self.requests.executing:
            self._clear_the_way(found)
            if self.requests.cluster or self.note.forced or not found.is_finished(graph):
                self._prepare()
                self._warn()
        outputs.set_times(graph, found.current, self.config)
        if self.requests.executing:
            self._announce(found)
        return found.current

    def _clear_the_way(self, found: Survey) -> None:
        """Record this run, and remove what the last one left that is out of date."""
        graph = self.graph
        self._claim(found)
        self.note.write(graph.folder.name)
        earlier = last_trained(graph.folder)
        outputs.clear_outdated(graph, found.current)
        record_lineages(graph, found, earlier)
        notes.forget_failures(graph.folder / "logs")

    def _announce(self, found: Survey) -> None:
        """Write the run's agenda, and start the display if the logger plugin wants it."""
        graph, cluster = self.graph, self.requests.cluster
        jobs, forced = selected(self._workflow, graph), set(map(Path, self.note.forced))
        done = found.current - graph.downstream(forced)
        to_run = [job for job in jobs if job.path not in done]
        agenda = Agenda(
            self._settings,
            done=[str(job) for job in jobs if job.path in done],
            to_run=list(map(str, to_run)),
            stored=[str(j) for j in to_run if found.entries.get(j.path) and j.path not in forced],
            host=platform.node(),
            cluster=cluster,
            cores=None if cluster else self._workflow.cores,
            gpus=self.requests.local_gpus,
        )
        agenda.write(graph.folder)
        self.is_whole = {job.path for job in jobs}.issuperset(graph.targets)
        if DISPLAY.wanted:
            DISPLAY.begin(Watcher(graph, agenda) if to_run else None)

    def _warn(self) -> None:
        for warning in oversized(self.graph):
            print(warning, file=sys.stderr, flush=True)

    def _claim(self, found: Survey) -> None:
        """Tell the store which of its entries this experiment needs."""
        with claiming(found.store, self.graph.folder) as claims:
            claims.add_links(self.graph.folder)
            claims.follow(self.graph, found)

    def _lock(self) -> None:
        """Wait for any other run that writes this experiment's folder, and hold it from then on."""
        Store(self.graph.experiment.store).check_locking()
        self.graph.folder.mkdir(parents=True, exist_ok=True)
        waiting = f"another run is writing {self.graph.folder}; waiting for it to end"
        self._held.enter_context(locked(self.graph.lock, waiting))
        agenda_file(self.graph.folder).unlink(missing_ok=True)

    def _prepare(self) -> None:
        """Check the site and install what the jobs need, before any is submitted."""
        requests = self.requests
        if requests.executor == "slurm":
            slurm.check_status_command(self._workflow.executor_settings.status_command)
            slurm.mark_submissions()
        elif any(requests.compute(j).nodes > 1 for j in self.graph.needed if not j.path.exists()):
            raise UserError(
                f"config: hardware.nodes: the {requests.executor} executor cannot start a job "
                "on several nodes; use `--executor slurm`, or one node"
            )
        self.install(requests.cluster)


@cache
def show_scores(folder: Path) -> None:
    """Print an experiment's score table, once, with any notices that its jobs have left."""
    print(f"\n{(folder / 'scores.md').read_text(encoding='utf-8')}")
    for notice in sorted((folder / NOTICES).glob("*.txt")):
        print(f"Note: {notice.read_text()}\n")
        notice.unlink()
    report = (folder / REPORT_FILE).relative_to(folder.parents[1])
    print(f"The report is {report}, with the tables beside it.", flush=True)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
