"""Put an experiment's status into words."""

import time
from collections import Counter, defaultdict

from tabulate import tabulate

from stillhouse.plan.clock import duration
from stillhouse.status.states import JobStatus, State, Status

_MOST_QUEUED_SHOWN = 5


def headline(status: Status) -> str:
    """Count the jobs in each state, and give the time left."""
    counts = Counter(each.state for each in status.jobs.values())
    line = f"{status.name}: {counts.pop(State.DONE, 0)} of {len(status.jobs)} jobs done"
    line += "".join(f", {counts[state]} {state}" for state in State if counts[state])
    if counts and status.seconds_left is not None:
        line += f"; about {duration(status.seconds_left)} left"
        line += ", and the waits in the queue" * status.cluster
    return line


def job_lines(status: Status, *states: State) -> list[str]:
    """Give a line for each job in these states. Of many that are queued, it names the first."""
    lines = []
    for state in states:
        jobs = list(status.having(state).items())
        shown = jobs[:_MOST_QUEUED_SHOWN] if state == State.QUEUED else jobs
        lines += [f"  {state:<7}  {job}{_details(each)}" for job, each in shown]
        if more := len(jobs) - len(shown):
            lines.append(f"  {state:<7}  and {more} more")
    return lines


def describe_status(status: Status) -> str:
    """Tabulate the jobs by step, and list those that are running, queued or failed."""
    steps: dict[str, Counter[State]] = defaultdict(Counter)
    for job, each in status.jobs.items():
        steps["results" if job.published else job.rule][each.state] += 1
    states = [state for state in State if status.having(state)]
    rows = [[step, *(counts[state] or None for state in states)] for step, counts in steps.items()]
    lines = [tabulate(rows, ["step", *states]), "", headline(status)]
    lines += job_lines(status, State.RUNNING, State.QUEUED, State.FAILED)
    if status.run:
        lines.append(status.run)
    elif states == [State.DONE]:
        lines.append("The results are up to date.")
    else:
        outlived = " Its jobs that still run will store their results." * (State.RUNNING in states)
        lines.append(f"No run is going on.{outlived} `stillhouse run` does the rest.")
    return "\n".join(lines)


def _details(status: JobStatus) -> str:
    state, note, report = status
    if not note:
        return ""
    if state == State.RUNNING:
        since = f" for {duration(max(0, time.time() - note.written))}"
        return f"{since}: {report.text}" if report else since
    if state == State.QUEUED:
        return ", to be tried again"
    return f": {note.failure}\n{'':11}log: {note.log}"
