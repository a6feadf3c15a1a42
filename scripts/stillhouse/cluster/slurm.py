"""Make Snakemake's Slurm executor work on sites that differ from what it assumes."""

import importlib
import os
import shlex
import shutil
import subprocess
from pathlib import Path
from types import ModuleType

from stillhouse.errors import UserError

_CONF, _KEPT_CONF, _REAL_SRUN = "SLURM_CONF", "STILLHOUSE_SLURM_CONF", "STILLHOUSE_SRUN"
SUBMITTED_VARIABLE = "STILLHOUSE_SLURM_EXECUTOR"
_OUR_SRUN = Path(__file__).with_name("bin") / "srun"
_LONGEST_POLL_SECONDS = 180  # the executor's


def status_command() -> str:
    """The command that tells when jobs end: `sacct` where it has a database, else `squeue`.

    The executor takes `sacct` wherever it is installed, and then waits for ever if it fails.
    """
    query = shlex.split(_queries().query_job_status_sacct("stillhouse"))
    try:
        subprocess.run(query, capture_output=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return "squeue"
    return "sacct"


def check_status_command(chosen: str | None) -> None:
    """Refuse a run that would never learn that its jobs have ended."""
    if status_command() == "sacct":
        return
    if chosen == "sacct":
        raise UserError(
            "sacct does not work here, so no job would be seen to end; "
            "put `slurm-status-command: squeue` in the profile"
        )
    age = _queries().get_min_job_age()
    if age and age <= _LONGEST_POLL_SECONDS:
        raise UserError(
            f"sacct does not work here, and squeue forgets a job {age} s after its end, which "
            f"Snakemake can miss; ask the site for a MinJobAge over {_LONGEST_POLL_SECONDS}"
        )


def _queries() -> ModuleType:
    """The executor's own queries. Importing it calls Slurm, which no job should wait for."""
    return importlib.import_module("snakemake_executor_plugin_slurm.job_status_query")


def keep_slurm_conf() -> None:
    """Save SLURM_CONF under a name that Snakemake leaves alone, or restore it from there.

    The Slurm plugins remove it in every job, and in a head process that is itself a job.
    """
    if conf := os.environ.get(_CONF) or os.environ.get(_KEPT_CONF):
        os.environ[_CONF] = os.environ[_KEPT_CONF] = conf


def give_srun_the_conf() -> None:
    """Put an `srun` that restores SLURM_CONF first on the path, for the plugin's own call."""
    srun = shutil.which("srun")
    if srun and _KEPT_CONF in os.environ and str(_OUR_SRUN.parent) not in os.get_exec_path():
        os.environ[_REAL_SRUN] = srun
        os.environ["PATH"] = f"{_OUR_SRUN.parent}{os.pathsep}{os.environ['PATH']}"


def jobs_in_queue(ids: list[str]) -> set[str]:
    """Give those of these jobs that Slurm still has in its queue."""
    if not ids:
        return set()
    states = "--states=PENDING,CONFIGURING,RUNNING,COMPLETING,REQUEUED,REQUEUE_HOLD"
    query = ["squeue", "--noheader", "--array", "--format=%i", states, f"--jobs={','.join(ids)}"]
    try:
        return set(subprocess.run(query, capture_output=True, text=True, timeout=5).stdout.split())
    except (OSError, subprocess.SubprocessError):
        return set()


def mark_submissions() -> None:
    """Let the jobs that this process submits know that each has a Slurm job to itself."""
    os.environ[SUBMITTED_VARIABLE] = "1"


def own_job() -> str | None:
    """Give the id of the Slurm job that Snakemake submitted, not of one around the whole run."""
    if SUBMITTED_VARIABLE not in os.environ:
        return None
    if task := os.environ.get("SLURM_ARRAY_TASK_ID"):  # one task has the id of the whole array
        return f"{os.environ['SLURM_ARRAY_JOB_ID']}_{task}"
    return os.environ.get("SLURM_JOB_ID")
