"""Read the gettext catalogues in wheels: English messages and people's translations."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

import polib

from stillhouse.corpus.fetch import file_of
from stillhouse.corpus.folder import write_corpus
from stillhouse.errors import UserError
from stillhouse.languages import base_language
from stillhouse.text import normalise

MAX_CATALOGUE_BYTES = 100_000_000
_DEFAULT_TEXT = re.compile(r'^Default: (".*")', re.MULTILINE | re.DOTALL)
_MESSAGE_KEY = re.compile(r"\w+(?:[_.-]\w+)+")
_ALSO_FILED_AS = {
    "zh": ["zh_hans", "zh_cn"],
    "zh_hans": ["zh_cn"],
    "zh_cn": ["zh_hans"],
    "zh_hant": ["zh_tw"],
    "zh_tw": ["zh_hant"],
    "no": ["nb", "nb_no"],
    "nb": ["nb_no", "no"],
}

Messages = dict[tuple[str, str, str], str]  # (catalogue, context, English) to a translation or ""


def read_catalogues(
    out: Path, wheels: list[Path], langs: list[str], monolingual: list[str]
) -> None:
    """Write the messages that both `langs` have; or those that only `monolingual[0]` has."""
    rows: list[list[str]] = []
    for wheel in wheels:
        sides = {
            lang: _messages(file_of(wheel), lang) for lang in langs if base_language(lang) != "en"
        }
        for key in dict.fromkeys(key for side in sides.values() for key in side):
            row = {lang: sides[lang].get(key, "") if lang in sides else key[2] for lang in langs}
            if [lang for lang in langs if row[lang]] == (monolingual or langs):
                rows.append([row[lang] for lang in monolingual or langs])
    if not write_corpus(out, monolingual or langs, rows) and not monolingual:
        raise UserError(f"no catalogue in these wheels has both {' and '.join(langs)}")


def _messages(wheel: Path, lang: str) -> Messages:
    messages: Messages = {}
    try:
        with ZipFile(wheel) as archive:
            for domain, name in _catalogues(archive.namelist(), lang).items():
                if archive.getinfo(name).file_size > MAX_CATALOGUE_BYTES:
                    raise UserError(f"{wheel}: {name} is over {MAX_CATALOGUE_BYTES:,} bytes")
                data = archive.read(name)
                entries = (
                    polib.mofile(data) if name.endswith(".mo") else polib.pofile(data.decode())
                )
                for number, entry in enumerate(entries):
                    for english, translation in _texts(entry):
                        context = (entry.msgctxt or "") if english else f"{lang} {number}"
                        messages[domain, context, normalise(english)] = normalise(translation)
    except (OSError, BadZipFile, ValueError) as error:
        raise UserError(f"{wheel}: cannot read its {lang} catalogues: {error}") from None
    return messages


def _catalogues(names: list[str], lang: str) -> dict[str, str]:
    """One file for each domain: in the closest locale, and PO, which has comments, before MO."""
    exact = lang.replace("-", "_").lower()
    exact = exact if "_" in exact else base_language(exact)
    base = base_language(lang)
    locales = [exact, *_ALSO_FILED_AS.get(exact, []), base, f"{base}_{base}"]
    ranked = []
    for path in map(PurePosixPath, names):
        if path.suffix in (".po", ".mo") and path.parent.name == "LC_MESSAGES":
            locale = path.parent.parent.name.lower()
            if locale in locales:
                domain = str(path.parent.parent.parent / path.stem)
                ranked.append((domain, -locales.index(locale), path.suffix, str(path)))
    return {domain: name for domain, *_, name in sorted(ranked)}


def _texts(entry: polib.POEntry) -> Iterator[tuple[str, str]]:
    """An entry's English texts with their translations. A missing side is empty."""
    english = entry.msgid
    if default := _DEFAULT_TEXT.search(getattr(entry, "comment", "")):
        english = " ".join(line.strip()[1:-1] for line in default[1].split("\n"))
    elif "_" in english and _MESSAGE_KEY.fullmatch(english):
        english = ""
    forms = entry.msgstr_plural
    pairs = [(english, entry.msgstr)]
    if forms:  # a language with one form translates the plural
        pairs = [(english, forms[0]), (entry.msgid_plural, forms[min(1, len(forms) - 1)])]
        pairs = pairs[len(forms) == 1 :]
    for source, translation in pairs:
        if "fuzzy" in getattr(entry, "flags", []):  # it translates an older message
            yield from ((source, ""), ("", translation))
        else:
            yield source, translation
