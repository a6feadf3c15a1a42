"""Keep each held-out set outside `results/`, so that it stays the same while its corpus grows.

A set is a folder of line-aligned files, such as `held-out/NAME/valid.de-en/text.de`. It is never
rewritten: a set that takes its place is kept beside it, as `valid.de-en.2` and so on.
"""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from stillhouse.corpus.folder import TEXT_FILE, langs_of, rows_of
from stillhouse.runtime.progress import log
from stillhouse.text.lines import Row, aligned, read_lines, without_controls, write_lines

KEPT_SETS = Path("held-out")


def versions(place: Path) -> list[Path]:
    """List the sets that have been kept under a name, the newest first."""
    numbered = [each for each in place.parent.glob(f"{place.name}.*") if each.suffix[1:].isdigit()]
    numbered.sort(key=lambda each: int(each.suffix[1:]), reverse=True)
    return [each for each in (*numbered, place) if each.is_dir()]


def neighbours(place: Path) -> list[Path]:
    """List the experiment's other kept sets for the same languages."""
    same_languages = place.parent.glob(f"*{place.suffix}")
    return [each for other in sorted(same_languages) if other != place for each in versions(other)]


def read_set(folder: Path, langs: Sequence[str]) -> list[Row]:
    """Read a kept set, or one that an earlier release left as a stored corpus."""
    if (folder / TEXT_FILE).exists():
        return list(rows_of(folder))
    files = [folder / f"text.{lang}" for lang in langs]
    sides = [map(without_controls, read_lines(file)) for file in files]
    return list(aligned(sides, list(map(str, files))))


def write_set(folder: Path, langs: Sequence[str], rows: Sequence[Row]) -> None:
    for column, lang in enumerate(langs):
        write_lines(folder / f"text.{lang}", (row[column] for row in rows))


def keep_set(corpus: Path, place: Path) -> None:
    """Keep a held-out set under a name, unless a set that is there has all its pairs."""
    langs, rows, kept = langs_of(corpus), list(map(tuple, rows_of(corpus))), versions(place)
    if any(set(rows) <= set(map(tuple, read_set(each, langs))) for each in kept):
        return
    if kept:
        newest = 1 if kept[0] == place else int(kept[0].suffix[1:])
        place = place.with_name(f"{place.name}.{newest + 1}")
    place.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial.", dir=place.parent) as scratch:
        (partial := Path(scratch, "set")).mkdir()
        write_set(partial, langs, rows)
        partial.rename(place)
    log.info(f"the set is kept in {place}; keep that folder with your config")
