"""Fill a path's `{lang}`, `{src}` and `{trg}` with the codes that the files on disk have."""

import glob
import re
from collections.abc import Callable
from pathlib import Path

from stillhouse.config.values import fill
from stillhouse.corpus.file_sets import is_pattern
from stillhouse.text.languages import choose

_FIELD = re.compile(r"\{(lang|src|trg)\}")
_CODE = r"(?<![A-Za-z])[A-Za-z]{2,3}(?:[_-](?:[A-Za-z]{2}|[A-Za-z]{4}|\d{3}))*(?:@[a-z]+)?"


def fill_as_on_disk(template: str, pair: tuple[str, str], lang: str, exact: set[str]) -> str:
    """Fill in a path. If nothing has that name, try other spellings, such as `eng` for `en`.

    The codes in `exact` are not respelled. If no spelling exists, the plain one is returned.
    """
    template = str(Path(template).expanduser()).replace("{pair}", "{src}-{trg}")
    plain = fill(template, pair, lang)
    if _matches(plain) if is_pattern(plain) else Path(plain).exists():
        return plain
    wanted = {"lang": lang, "src": pair[0], "trg": pair[1]}
    named = _regex_for(template)
    found = [m.groupdict() for path in _matches(_FIELD.sub("*", template)) if (m := named(path))]
    for field in dict.fromkeys(_FIELD.findall(template)):
        code, offered = wanted[field], sorted({each[field] for each in found})
        best = choose(code, offered, template, code if code in exact else None)
        found = [each for each in found if each[field] == best]
    return _FIELD.sub(lambda field: found[0][field[1]], template) if found else plain


def _matches(pattern: str) -> list[str]:
    return glob.glob(pattern, recursive=True)  # noqa: PTH207


def _regex_for(template: str) -> Callable[[str], re.Match[str] | None]:
    """Return a function that finds the codes in a path that fits the template."""
    seen: set[str] = set()

    def translate(part: re.Match[str]) -> str:
        if field := part[1]:
            group = f"(?P={field})" if field in seen else f"(?P<{field}>{_CODE})"
            seen.add(field)
            return group
        return ".*?" if part[0][0] in "*?[" else re.escape(part[0])

    return re.compile(re.sub(rf"{_FIELD.pattern}|\*\*/|\[.+?\]|.", translate, template)).fullmatch
