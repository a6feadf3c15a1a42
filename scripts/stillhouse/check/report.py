"""What the check prints."""

from tabulate import tabulate

from stillhouse.check.findings import Findings
from stillhouse.config.recipe import DEFAULT_BEAM

_HEADERS = [
    "systems",
    "hardware",
    "precision",
    "training\ntokens/s",
    "greedy\npieces/s",
    f"beam {DEFAULT_BEAM}\npieces/s",
]


def describe_check(found: list[Findings], failures: dict[str, str]) -> str:
    """`failures` has each cause, with a line on its log."""
    passed = dict.fromkeys(line for findings in found for line in findings.passed)
    lines = [f"ok      {line}" for line in passed]
    lines += [f"FAILED  {cause}\n        {log}".rstrip() for cause, log in failures.items()]
    speeds = [each for findings in found for each in findings.speeds]
    rows = [
        [
            ", ".join(systems) + " *" * speed.scaled,
            speed.compute,
            speed.precision,
            round(speed.update_tokens / speed.update_seconds),
            *(round(1 / seconds) for _, seconds in sorted(speed.piece_seconds.items())),
        ]
        for systems, speed in speeds
    ]
    if rows:
        table = [row + [None] * (len(_HEADERS) - len(row)) for row in rows]
        lines += ["", tabulate(table, _HEADERS, intfmt=",", disable_numparse=[0]), ""]
    if any(speed.scaled for _, speed in speeds):
        lines.append("* Too slow to time here: scaled from a smaller batch or model of its kind.")
    if any(speed.disturbed for _, speed in speeds):
        lines.append("Other work took the cores meanwhile; check again when the machine is idle.")
    if untimed := [system for findings in found for system in findings.untimed]:
        lines.append(f"There was no time for {', '.join(untimed)}; a like model stands for each.")
    if rows:
        lines.append("`stillhouse plan` and the jobs' time requests now use these speeds.")
    lines.append("The check failed." if failures else "The check passed.")
    return "\n".join(lines)
