"""Work out the state of each job of an experiment, and the time left. Nothing is written."""

import time
from collections import defaultdict
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from stillhouse.cluster.resources import compute_for
from stillhouse.cluster.slurm import jobs_in_queue
from stillhouse.graph.experiment import experiment_graph
from stillhouse.graph.jobs import Graph, Job
from stillhouse.plan.clock import Use, clock_seconds
from stillhouse.plan.costs import Costs
from stillhouse.runtime.locks import is_locked
from stillhouse.runtime.progress import Report
from stillhouse.status.agenda import Agenda, agenda_file
from stillhouse.status.notes import Note, read_notes
from stillhouse.store.published import record_file
from stillhouse.store.survey import survey

_ESTIMATES_KEPT_SECONDS = 20
_OVERRUN_SHARE = 0.25  # of its time so far, for a job that has outrun its estimate


class State(StrEnum):
    """Where a job stands."""

    DONE = "done"
    RUNNING = "running"
    QUEUED = "queued"  # it has its inputs, and waits for cores, GPUs or the cluster
    WAITING = "waiting"  # for other jobs
    FAILED = "failed"
    TO_DO = "to do"  # by the next run


class JobStatus(NamedTuple):
    """One job at one moment."""

    state: State
    note: Note | None = None  # of its last attempt
    report: Report | None = None  # how far that attempt has come


class Status(NamedTuple):
    """An experiment at one moment."""

    name: str
    jobs: dict[Job, JobStatus]
    run: str | None = None  # says where the run is and since when, if there is one
    seconds_left: float | None = None
    cluster: bool = False

    def having(self, state: State) -> dict[Job, JobStatus]:
        return {job: each for job, each in self.jobs.items() if each.state == state}


def experiment_status(settings: Mapping[str, Any]) -> Status:
    """Give the status of the run in a config's folder, or else of the config's results there."""
    graph = experiment_graph(settings)
    alive = is_locked(graph.lock)
    if alive and (agenda := Agenda.read(graph.folder)):
        # The config may have been edited since, and the run goes on with what it began with.
        return Watcher(experiment_graph(agenda.settings), agenda).status()
    notes = read_notes(graph.folder / "logs")
    current = survey(graph, graph.needed, read_only=True).current
    jobs = {}
    for job in graph.needed:
        note = notes.get(str(job))
        if job.path in current and (not note or note.failure):
            jobs[job] = JobStatus(State.DONE)
        else:
            jobs[job] = _from_note(note) if note else JobStatus(State.TO_DO)
    return Status(graph.folder.name, jobs, "a run is starting" if alive else None)


class Watcher:
    """Follows a living run, by its agenda and by what its jobs leave on disk."""

    def __init__(self, graph: Graph, agenda: Agenda) -> None:
        self._graph, self._agenda = graph, agenda
        self._began = agenda_file(graph.folder).stat().st_mtime  # by the file system's clock
        self._done, self._stored = set(agenda.done), set(agenda.stored)
        listed = self._done.union(agenda.to_run)
        self._jobs = [job for job in graph.jobs.values() if str(job) in listed]
        self._costs = Costs(graph)
        self._estimates: dict[Job, Use] = {}
        self._estimated_at = time.monotonic()

    def status(self) -> Status:
        """Look at the jobs now."""
        notes = read_notes(self._graph.folder / "logs")
        retried = self._queued_again(notes)
        jobs: dict[Job, JobStatus] = {}
        unmade: set[Path] = set()
        for job in self._jobs:
            if note := notes.get(title := str(job)):
                jobs[job] = _from_note(note, queued_again=title in retried)
            elif title in self._done or self._has_run(job):
                jobs[job] = JobStatus(State.DONE)
                continue
            else:
                ready = unmade.isdisjoint(job.paths())
                jobs[job] = JobStatus(State.QUEUED if ready else State.WAITING)
            unmade.add(job.path)
        began = time.strftime("%a %H:%M", time.localtime(self._began))
        run = f"run on {self._agenda.host} since {began}"
        left = self._seconds_left(jobs)
        return Status(self._graph.folder.name, jobs, run, left, self._agenda.cluster)

    def _has_run(self, job: Job) -> bool:
        try:
            return (record_file(job) if job.published else job.path).lstat().st_mtime >= self._began
        except FileNotFoundError:
            return False

    def _queued_again(self, notes: dict[str, Note]) -> set[str]:
        """Name the jobs that have stopped, and that Snakemake or Slurm will start again."""
        stopped = {title: note for title, note in notes.items() if note.failure is not None}
        pending = jobs_in_queue([note.slurm_job for note in stopped.values() if note.slurm_job])
        return {
            title
            for title, note in stopped.items()
            if note.slurm_job in pending or note.is_retried()
        }

    def _seconds_left(self, jobs: dict[Job, JobStatus]) -> float | None:
        """Estimate the time to the run's end. After a failure there is no such end.

        A job that reports its progress corrects the estimate for the later ones of its rule.
        """
        if any(each.state == State.FAILED for each in jobs.values()):
            return None
        uses = self._estimate([job for job, each in jobs.items() if each.state != State.DONE])
        slowdowns = defaultdict(list)
        for job, use in uses.items():
            if (report := jobs[job].report) and report.whole_seconds and use.seconds:
                slowdowns[job.rule].append(report.whole_seconds / use.seconds)
        left = {}
        for job, use in uses.items():
            state, note, report = jobs[job]
            seconds = use.seconds * mean(slowdowns[job.rule] or [1])
            if report and report.seconds_left is not None:
                seconds = report.seconds_left
            elif note and state == State.RUNNING:
                elapsed = max(0, time.time() - note.written)
                seconds = max(seconds - elapsed, elapsed * _OVERRUN_SHARE)
            left[job] = use._replace(seconds=seconds)
        return clock_seconds(left, self._agenda.cores, self._agenda.gpus)

    def _estimate(self, jobs: list[Job]) -> dict[Job, Use]:
        """Estimate these jobs as `plan` does. That gets better as their inputs appear."""
        agenda = self._agenda
        if time.monotonic() > self._estimated_at + _ESTIMATES_KEPT_SECONDS:
            self._costs, self._estimates = Costs(self._graph), {}
            self._estimated_at = time.monotonic()
        for job in jobs:
            if job.published or str(job) in self._stored:
                self._estimates[job] = Use(seconds=1, cores=1, gpus=0)
            elif job not in self._estimates:
                compute = compute_for(job, agenda.cluster, agenda.gpus)
                self._estimates[job] = Use.of(self._costs.of(job, compute), compute)
        return {job: self._estimates[job] for job in jobs}


def _from_note(note: Note, queued_again: bool = False) -> JobStatus:
    if note.failure is not None and not queued_again:
        return JobStatus(State.FAILED, note)
    return JobStatus(State.QUEUED if queued_again else State.RUNNING, note, note.report())
