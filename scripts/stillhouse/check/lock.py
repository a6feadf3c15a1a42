"""See that a lock in the store keeps out other processes, on each node of the job."""

import os
import platform
import subprocess
import sys
import threading
import time
from pathlib import Path

from stillhouse.check.findings import Findings, doing
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute, child_environment
from stillhouse.runtime.locks import locked
from stillhouse.train.launch import launch_command

PATIENCE_SECONDS = 120
_HELD_SECONDS = 1.5
_LOCK_FILE, _NOTE_FILE = "lock", "released"
_REMEDY = (
    "Set `store` to a folder on a file system that all nodes share, with `flock` across nodes: "
    "Lustre needs the mount option `flock`, and NFS must have neither `nolock` nor `local_lock`"
)


def check_lock(out: Path, work: Path, compute: Compute) -> None:
    """Hold a lock while a process on each node asks for it. None may get it before the note."""
    launch = launch_command(compute, "", work)
    on_each_node = launch[: launch.index(sys.executable)]
    command = [*on_each_node, sys.executable, "-m", __name__, str(work.absolute())]
    with doing("locking the store", _REMEDY):
        with locked(work / _LOCK_FILE):
            others = subprocess.Popen(
                command, env=child_environment(), stdout=subprocess.PIPE, text=True
            )
            assert others.stdout
            alarm = threading.Timer(PATIENCE_SECONDS, others.terminate)
            alarm.daemon = True
            alarm.start()
            said: list[list[str]] = []
            while sum(word == "asks" for word, _ in said) < compute.nodes:
                if not (line := others.stdout.readline()):
                    break
                said.append(line.split())
            time.sleep(_HELD_SECONDS)
            (work / _NOTE_FILE).touch()
        with others:
            said += map(str.split, others.stdout)
        alarm.cancel()
        nodes = _judge(said, compute.nodes)
    where = f"two processes on {nodes[0]}" if len(nodes) == 1 else f"nodes {' and '.join(nodes)}"
    Findings(passed=[f"the store's lock holds between {where}"]).save(out)


def _judge(said: list[list[str]], expected: int) -> list[str]:
    """The nodes that asked, if all of them waited their turn."""
    asked, early, waited = (
        sorted(node for word, node in said if word == kind) for kind in ("asks", "early", "waited")
    )
    if early:
        raise UserError(f"a process on {early[0]} took a lock that was held")
    if len(asked) < expected:
        raise UserError(
            "no process started on a second node; the log has the reason. Every node must have "
            f"{sys.executable}, and `srun` must work inside a job"
        )
    if len(waited) < expected:
        raise UserError(f"a process on {min(set(asked) - set(waited))} never got a freed lock")
    return asked


def _ask(work: Path) -> None:
    node = os.environ.get("SLURMD_NODENAME") or platform.node()
    print("asks", node, flush=True)
    if work.is_dir():  # or this node does not see the store
        with locked(work / _LOCK_FILE):
            print("waited" if (work / _NOTE_FILE).exists() else "early", node, flush=True)


if __name__ == "__main__":
    _ask(Path(sys.argv[1]))
