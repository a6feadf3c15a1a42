"""Take off what frames a line and that no model should read, and put it on its translation.

That is tags around all of it, an access key, and capitals or title case.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from stillhouse.guards.item import Item
from stillhouse.text import spans
from stillhouse.text.capitals import is_upper, upper
from stillhouse.text.casing import Casing, is_title
from stillhouse.text.spans import spliced
from stillhouse.text.tags import CODE_ELEMENTS, elements, tag_name

_LONGEST_ACRONYM = 3
_LONGEST_LABEL = 8  # words; only a label has an access key
_LETTER = r"[^\W\d_]"
# A key begins a word, or is inside one that has a capital: `_Save` and `Cu_t`, but not `file_name`.
_KEY = re.compile(
    rf"(?<![\w&/.])([_&](?={_LETTER})|{_LETTER}+[_&](?={_LETTER})){_LETTER}+(?![\w;=])"
)
_HELD = "\x01"


class Frame(NamedTuple):
    """Holds what was taken off a line."""

    before: str = ""
    after: str = ""
    key: str = ""  # an access key's sign and letter, such as `_S`
    capitals: bool = False


def without_outer_tags(line: str) -> tuple[str, str, str]:
    """Split off the elements that hold all of a line, and lone tags attached to its ends."""
    found = [span for span in spans.find(line) if span.kind == "tag"]
    paired = dict(elements(line, found))
    partners = {*paired, *paired.values()}
    start, end = 0, len(line)
    while found:
        first, last = found[0], found[-1]
        begins, ends = not line[start : first.start].strip(), not line[last.end : end].strip()
        is_prose = tag_name(line[first.start : first.end]) not in CODE_ELEMENTS
        if begins and ends and paired.get(first) == last and is_prose:
            start, end, found = first.end, last.start, found[1:-1]
        elif begins and first not in partners and line[first.end : first.end + 1] != " ":
            start, found = first.end, found[1:]
        elif ends and last not in partners and line[last.start - 1 : last.start] != " ":
            end, found = last.start, found[:-1]
        else:
            break
    body = line[start:end]
    start += len(body) - len(body.lstrip())
    return line[:start], body.strip(), line[start + len(body.strip()) :]


def without_access_key(line: str) -> tuple[str, str]:
    """Return a label without the sign of its access key, and that sign with its letter."""
    if line.count(" ") >= _LONGEST_LABEL or len(found := list(_KEY.finditer(line))) != 1:
        return line, ""
    at, word = found[0].end(1) - 1, found[0][0]
    inside = at > found[0].start()
    if inside and not (line[at + 1].islower() and (word[0].isupper() or line[at] == "&")):
        return line, ""
    if any(s.start <= at < s.end and s.kind != "code" for s in spans.find(line)):
        return line, ""
    return line[:at] + line[at + 1 :], line[at : at + 2]


def has_unusual_case(line: str, lang: str) -> bool:
    """Say whether a line is in capitals or title case."""
    return is_shouted(line, lang) or is_title(line)


def is_shouted(line: str, lang: str) -> bool:
    """Tell capitals for emphasis from a short acronym, or one among letters without case."""
    if not is_upper(line, lang):
        return False
    capitals = sum(map(str.isupper, line))
    return capitals > _LONGEST_ACRONYM and 2 * capitals > sum(map(str.isalpha, line))


def truecased(line: str, items: Sequence[Item], casing: Casing, lang: str) -> tuple[str, bool]:
    """Give the words outside a line's items their usual case, and say if they were capitals."""
    words = spliced(line, [(item.start, item.end, _HELD) for item in items])
    if not has_unusual_case(words, lang):
        return line, False
    capitals, held = is_shouted(words, lang), (line[item.start : item.end] for item in items)
    return re.sub(_HELD, lambda _: next(held), casing.truecase(words, capitals)), capitals


def framed(translation: str, frame: Frame, held: Sequence[tuple[int, int]], lang: str) -> str:
    """Put a line's frame on its translation. The stretches that are `held` stay as they are."""
    edges = [0, *(edge for stretch in sorted(held) for edge in stretch), len(translation)]
    parts = [translation[start:end] for start, end in pairwise(edges)]
    if frame.capitals:
        parts[::2] = [upper(part, lang) for part in parts[::2]]
    if frame.key:
        _add_key(parts, frame.key)
    return frame.before + "".join(parts) + frame.after


def _add_key(parts: list[str], key: str) -> None:
    """Mark the same letter in the even parts, else the first; a script without case gets `(_S)`."""
    sign, letter = key[0], key[1]
    same = re.escape(letter)
    for pattern in (rf"(?i)\b{same}", f"(?i){same}", _LETTER):
        for index in range(0, len(parts), 2):
            found = re.search(pattern, parts[index])
            if found and found[0].lower() != found[0].upper():
                parts[index] = spliced(parts[index], [(found.start(), found.start(), sign)])
                return
    body = parts[-1].rstrip(".…:：")
    parts[-1] = f"{body}({sign}{letter.upper()}){parts[-1][len(body) :]}"
