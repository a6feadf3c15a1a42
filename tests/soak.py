"""`python tests/soak.py`: kill a small run at 20 seeded moments; it must end as an unbroken one."""

import contextlib
import os
import random
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil
import toy

KILLS = 20


def start(folder):
    output = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(toy.command("run"), cwd=folder, start_new_session=True, **output)


def outcome(folder):
    results = folder / "results/toy"
    scores = pd.read_csv(results / "scores.tsv", sep="\t").drop(columns="words_per_second")
    return scores.to_csv(), [file.read_bytes() for file in sorted(results.glob("*/models/*/*.bin"))]


def main(root):
    unbroken, broken = root / "unbroken", root / "broken"
    for folder in (unbroken, broken):
        toy.write_data(folder)
        toy.save_config(folder, toy.config({**toy.LEARNS, "dropout": 0.1, "validate_every": 25}))
    started = time.monotonic()
    assert start(unbroken).wait() == 0
    longest = (time.monotonic() - started) / 7
    draw, kills = random.Random(1), 0
    while kills < KILLS:
        head, victim = start(broken), draw.choice(["everything", "head", "job"])
        try:
            assert head.wait(draw.uniform(longest / 10, longest)) == 0
            assert outcome(broken) == outcome(unbroken)
            (broken / "results").rename(broken / f"finished after {kills}")  # begin again
            continue
        except subprocess.TimeoutExpired:
            pass
        with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
            jobs = psutil.Process(head.pid).children(recursive=True)
            if victim == "everything":
                os.killpg(head.pid, signal.SIGKILL)
            else:
                (jobs[-1] if victim == "job" and jobs else head).kill()
        head.wait()
        kills += 1
        done = len(list(broken.glob("results/toy/work/*/*")))
        print(f"kill {kills} ({victim}) with {done} steps done", flush=True)
    assert start(broken).wait() == 0
    assert outcome(broken) == outcome(unbroken)
    print("The same scores and weights as the unbroken run.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
