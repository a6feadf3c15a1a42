"""Read the gettext catalogues in wheels: English messages and people's translations."""

from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

from stillhouse.corpus.fetch import file_of
from stillhouse.corpus.folder import write_corpus
from stillhouse.corpus.formats.gettext import MAX_CATALOGUE_BYTES, entry_texts, parse_catalogue
from stillhouse.errors import UserError
from stillhouse.text.languages import base_language
from stillhouse.text.lines import normalise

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
                with archive.open(name) as member:
                    entries = parse_catalogue(member.read(MAX_CATALOGUE_BYTES + 1), name)
                for number, entry in enumerate(entries):
                    for english, translation in entry_texts(entry):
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
