"""Compare two translations of a test set, and write the result for people to read."""

from collections.abc import Iterator
from typing import Any, TypedDict

from tabulate import tabulate

from stillhouse.compare.settings import differing_settings
from stillhouse.compare.sides import Sides, TestSet
from stillhouse.config.origin import in_words
from stillhouse.score.bootstrap import LEVEL
from stillhouse.score.files import score_outputs
from stillhouse.score.metrics import SIGNATURES, TITLES, Scorer

_METRICS = ("bleu", "chrf")


class ChangedLine(TypedDict):
    """A line that the two sides translate differently."""

    line: int  # from 1
    chrf_change: float  # B's sentence chrF minus A's
    source: str
    reference: str
    a: str
    b: str


class Comparison(TypedDict):
    """What `stillhouse compare --json` prints. Better and worse are said of B."""

    pair: str
    test: str
    lines: int
    settings: dict[str, list[Any]]
    scores: list[dict[str, Any]]  # A's and B's, as `stillhouse score --paired` gives them
    identical: int
    better: list[ChangedLine]  # the largest change first
    worse: list[ChangedLine]


def compare(sides: Sides, test: TestSet, threads: int = 1) -> Comparison:
    """Score both sides on a test set, and rank the lines by their change in chrF."""
    a, b = outputs = [sides.translations(side, test, threads) for side in sides.both]
    scorer = Scorer(sides.pair[1], test.references)
    scores = score_outputs(scorer, outputs, paired=True)
    before, after = scorer.statistics("chrf", outputs)
    changed = [
        ChangedLine(
            line=n + 1,
            chrf_change=scorer.value("chrf", after[n]) - scorer.value("chrf", before[n]),
            source=source,
            reference=test.references[0][n],
            a=a[n],
            b=b[n],
        )
        for n, source in enumerate(test.sources)
        if a[n] != b[n]
    ]
    changed.sort(key=lambda line: -abs(line["chrf_change"]))
    return Comparison(
        pair="-".join(sides.pair),
        test=test.name,
        lines=len(test.sources),
        settings=differing_settings(*sides.both),
        scores=[{"system": s.label, **row} for s, row in zip(sides.both, scores, strict=True)],
        identical=len(test.sources) - len(changed),
        better=[line for line in changed if line["chrf_change"] > 0],
        worse=[line for line in changed if line["chrf_change"] < 0],
    )


def as_text(found: Comparison, examples: int) -> Iterator[str]:
    """Yield the lines of a readable comparison, with this many examples of better and worse."""
    a, b = found["scores"]
    yield from (f"A: {a['system']}", f"B: {b['system']}", "")
    if found["settings"]:
        rows = [[name, *map(_value, values)] for name, values in found["settings"].items()]
        yield tabulate(
            rows, ["setting", "A", "B"], disable_numparse=True, maxcolwidths=[None, 40, 40]
        )
        yield ""
    headings = [f"{found['pair']} {found['test']}", "A", "B", "B - A", "p", ""]
    yield tabulate([_score_row(m, a, b) for m in _METRICS], headings, disable_numparse=True)
    yield "± is the 95% interval, and p is by paired bootstrap."
    yield from (f"{TITLES[metric]} {a[SIGNATURES[metric]]}" for metric in _METRICS)
    groups = {"better": found["better"], "worse": found["worse"]}
    tied = found["lines"] - found["identical"] - sum(map(len, groups.values()))
    yield (
        f"\nOf {found['lines']:,} lines, B is better by chrF in {len(found['better']):,} and worse "
        f"in {len(found['worse']):,}; {found['identical']:,} are identical"
        + (f", and {tied:,} differ with the same score." if tied else ".")
    )
    for title, lines in groups.items():
        for line in lines[:examples]:
            yield f"\nLine {line['line']} is {title}, chrF {line['chrf_change']:+.1f}"
            yield f"  source     {line['source']}\n  reference  {line['reference']}"
            yield f"  A          {line['a']}\n  B          {line['b']}"


def _score_row(metric: str, a: dict[str, Any], b: dict[str, Any]) -> list[str]:
    change, p = b[metric] - a[metric], b[f"{metric}_p"]
    verdict = f"B is {'better' if change > 0 else 'worse'}" if p < LEVEL else "not significant"
    scores = [f"{row[metric]:.1f} ± {row[f'{metric}_ci']:.1f}" for row in (a, b)]
    return [TITLES[metric], *scores, f"{change:+.1f}", f"{p:.3f}", verdict]


def _value(value: object) -> str:
    return "-" if value is None else in_words(value) or "[]"
