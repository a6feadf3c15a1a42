"""What the benchmarks share: where they work, their data, and how they time a process."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from stillhouse.config.yaml_file import read_yaml
from stillhouse.corpus.fetch import DOWNLOAD_FILE, fetch
from stillhouse.runtime.install import isolated_environment
from stillhouse.runtime.paths import RESOURCES
from stillhouse.text.lines import read_lines, write_lines

WORK = Path("results/benchmarks").resolve()
DATA = Path(os.environ.get("STILLHOUSE_TEST_DATA", "../shared/data")).resolve()
MULTI30K = RESOURCES / "experiments/multi30k.yaml"
TARGET_BLEU = 38.0
STOCK_SETTINGS = os.environ | dict.fromkeys(
    ("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), "4000000000"
)

# A process's peak memory starts at its parent's, so the parent must be small.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss
print(*figures, file=open(sys.argv[1], "w"), flush=True)
sys.exit(bool(status))
"""

Row = dict[str, Any]


class Timed(NamedTuple):
    seconds: float
    processor_seconds: float  # its children's too
    megabytes: float  # the peak of the largest process
    printed: str


def fresh_folder(name: str) -> Path:
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name).mkdir(parents=True)
    return WORK / name


@contextmanager
def one_core() -> Iterator[None]:
    """For commands that use every core that they may."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    yield
    os.sched_setaffinity(0, allowed)


def multi30k(part: str, lang: str) -> Path:
    """The `train`, `valid` or `test` file, fetched by the experiment's own pin."""
    config = read_yaml(MULTI30K)
    sources = {"train": config["corpora"]["captions"], "test": config["tests"]["test2016"]}
    source, folder = sources.get(part, config["valid"]), WORK / "data" / f"{part}.{lang}"
    if not (folder / DOWNLOAD_FILE).exists():
        folder.mkdir(parents=True, exist_ok=True)
        fetch(folder, source["url"].format(lang=lang), source["sha256"][lang])
    return folder / DOWNLOAD_FILE


def lines_of(part: str, lang: str) -> list[str]:
    return list(read_lines(multi30k(part, lang)))


def news(code: str) -> list[str]:
    """WMT's news test sets in `eng` or `deu`, line for line."""
    return [line for file in sorted(DATA.glob(f"news/*.{code}.gz")) for line in read_lines(file)]


def fairseq(tool: str, *arguments: object) -> list[str]:
    """The command for `fairseq-TOOL`, unchanged but for the import fix."""
    code = f"import stillhouse.fairseq_compat, fairseq_cli.{tool} as tool; tool.cli_main()"
    return [sys.executable, "-c", code, *map(str, arguments)]


def device_flags(gpu: bool, decoding: bool = False) -> list[str]:
    """How fairseq's tools are run on one core, or on one GPU."""
    if gpu:
        return ["--fp16", "--distributed-world-size=1", *["--max-tokens=16384"] * decoding]
    return ["--cpu", "--num-workers=0", *["--batch-size=64"] * decoding]


def hypotheses(printed: str) -> list[list[str]]:
    """The pieces of each translation in what `fairseq-generate` printed, in input order."""
    rows = [line.split("\t") for line in printed.split("\n") if line.startswith("H-")]
    return [row[2].split(" ") for row in sorted(rows, key=lambda row: int(row[0][2:]))]


def stillhouse(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "stillhouse", *map(str, arguments)]


def peer(*requirements: str) -> Path:
    """The `bin` folder of an environment with another tool, and our libraries where they do."""
    pins = WORK / f"{requirements[0].partition('=')[0]}.txt"
    write_lines(pins, requirements)
    return isolated_environment(pins).parent


def timed(
    command: Sequence[str],
    cwd: Path = WORK,
    env: dict[str, str] | None = None,
    stdin: Path | None = None,
    stdout: Path | None = None,
) -> Timed:
    log, usage = (WORK / f"last.{os.getpid()}.{suffix}" for suffix in ("log", "usage"))
    with log.open("w") as out, (stdin or Path(os.devnull)).open() as source, ExitStack() as files:
        data = files.enter_context(stdout.open("w")) if stdout else out
        launch = [sys.executable, "-S", "-c", _LAUNCHER, str(usage), *command]
        done = subprocess.run(launch, cwd=cwd, env=env, stdin=source, stdout=data, stderr=out)
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed; see {log}")
    seconds, busy, kilobytes = map(float, usage.read_text().split())
    return Timed(seconds, busy, kilobytes / 1024, log.read_text())


def row(what: str, unit: str, ours: float, baseline: float | None = None) -> Row:
    return {"what": what, "unit": unit, "ours": ours, "baseline": baseline}
