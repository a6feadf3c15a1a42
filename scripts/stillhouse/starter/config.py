"""Write the text of a starter config."""

import json
import re
import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from jinja2 import Environment, StrictUndefined

from stillhouse.config.yaml_file import read_yaml
from stillhouse.runtime.paths import ROOT
from stillhouse.starter import known
from stillhouse.starter.choice import choose_corpora, choose_test_sets, is_reversed, total_pairs
from stillhouse.starter.indexes import Entry, Pair
from stillhouse.starter.overlaps import LeftOut, without_overlaps

_PLAIN = re.compile(r"(?ai)(?!(true|false|null|yes|no|on|off)$)[a-z][\w./-]*")
_WIDTH = 100
_LONGEST_NAME = 50  # a config allows 60, which leaves room for a number


class Starter(NamedTuple):
    text: str
    summary: str  # for the user, in a sentence or two


def demo_starter() -> Starter:
    """Return a config that runs as it is, on the demo's corpus."""
    demo = read_yaml(ROOT / "config.yaml")
    wheels = demo["corpora"]["software"]["wheels"]
    text = _render(name=demo["name"], pair=demo["pairs"][0], wheels=wheels)
    return Starter(text, "It has the demo's corpus; `init --pair` lists public ones.")


def public_starter(name: str, pair: Pair, entries: list[Entry], news: list[Entry]) -> Starter:
    """Return a config with the indexes' entries for a pair, and its monolingual `news`."""
    listed, left_out = without_overlaps(entries)
    corpora, sets = choose_corpora(listed), choose_test_sets(listed, pair)
    keys = _keys(entry.name for entry in [*listed, *news])
    pairs = total_pairs(corpora.on)

    def line(entry: Entry, key: str | None = None) -> str:
        source, note = f"{entry.library}: {_yaml(entry.title)}", _note(entry, pair)
        if entry in news:
            source, note = f"{source}, langs: [{_yaml(*entry.codes)}], monolingual: true", ""
        return f"{_yaml(key or keys[entry.name])}: {{{source}}}" + f" # {note}" * bool(note)

    text = _render(
        name=_as_name(name),
        pair="-".join(pair),
        wheels=None,
        corpora=corpora,
        sets=sets,
        news=news,
        left_out=_explained(left_out, keys),
        line=line,
    )
    if not corpora.on:
        missing = f"The indexes have test sets but no training text for {'-'.join(pair)}"
        return Starter(text, f"{missing}, so put your own under `corpora`.")
    total = len(corpora.on) + sum(map(len, corpora.off.values()))
    size = f", with about {pairs:,} pairs where sizes are known" if pairs else ""
    summary = f"Corpora: {len(corpora.on)} of {total} on{size}. "
    summary += f"Test sets: {', '.join(keys[entry.name] for entry in sets.tests) or 'held out'}. "
    return Starter(text, summary + f"Left out: {len(left_out)}.")


def _render(**values: Any) -> str:
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters["yaml"] = _yaml
    template = (known.FOLDER / "config.yaml.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(values)


def _yaml(text: str) -> str:
    """Write text so that YAML reads it as that text, on one line."""
    if _PLAIN.fullmatch(text):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in quoted)


def _as_name(text: str) -> str:
    """Make a name that a config allows."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.-]+", "-", letters).strip("_.-")[:_LONGEST_NAME] or "text"


def _keys(names: Iterable[str]) -> dict[str, str]:
    """Give each corpus a different key in the config."""
    keys: dict[str, str] = {}
    for name in sorted(names):
        key, number = _as_name(name), 1
        while key in keys.values():
            key = f"{_as_name(name)}-{(number := number + 1)}"
        keys[name] = key
    return keys


def _note(entry: Entry, pair: Pair) -> str:
    """Give an entry's size, and the direction of a test set that is for the other one."""
    if entry.pairs:
        return f"{entry.pairs:,} pairs"
    if other := entry.sized_like:
        return f"{_yaml(other.title)} has {other.pairs:,} pairs"
    if entry.kilobytes:
        return f"{entry.kilobytes:,} kB"
    if entry.is_test_set:
        return f"made for {pair[1]}-{pair[0]}" if is_reversed(entry, pair) else ""
    return "size unknown"


def _explained(left_out: list[LeftOut], keys: dict[str, str]) -> list[str]:
    """Word what was left out as lines of a comment, with a paragraph for each reason."""
    by_reason = defaultdict(list)
    for entry, reason, others in sorted(left_out, key=lambda each: each.entry.title.lower()):
        names = [keys[name] for name in others if name in keys]
        some = ", ".join(names[:3] + ["..."] * (len(names) > 3))
        by_reason[reason].append(_yaml(entry.title) + f" ({some})" * bool(some))
    return [
        line
        for reason, titles in sorted(by_reason.items())
        for line in textwrap.wrap(
            f"- {reason}: {', '.join(titles)}",
            _WIDTH - len("# "),
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    ]
