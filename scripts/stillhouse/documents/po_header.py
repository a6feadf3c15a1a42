"""Make the header of a gettext catalogue fit the target language."""

import re
from pathlib import PurePath

from babel import Locale

from stillhouse.corpus.formats.gettext import locale_of
from stillhouse.documents.catalogues import (
    check_language,
    warn_of_unnamed_language,
)
from stillhouse.documents.plurals import counts_by_form, usual_plural_forms
from stillhouse.documents.segments import SegmentTranslator
from stillhouse.text.languages import likely_script, variety


def completed_header(
    fields: dict[str, str], begun: bool, name: str, translator: SegmentTranslator
) -> dict[str, str]:
    """Check the languages, and return the header with what a template leaves open filled in.

    A catalogue is `begun` if it has any translation.
    """
    header = dict(fields)
    language = header.get("Language") or (_implied_language(header, name) if begun else None)
    if begun and not language:
        warn_of_unnamed_language(name, translator.target)
    check_language(name, "into", language, translator.target)
    check_language(name, "from", header.get("X-Source-Language"), translator.source)
    # A template may have the plural forms of its source language.
    if not (language or begun) or not counts_by_form(header.get("Plural-Forms", "")):
        header["Plural-Forms"] = usual_plural_forms(translator.target)
    header["Language"] = language or _gettext_locale(translator.target)
    if not re.search(r"(?i)charset=utf-8", header.get("Content-Type", "")):
        header["Content-Type"] = "text/plain; charset=UTF-8"
    for field, unfilled, value in (  # as `msginit --no-translator` fills them in
        ("PO-Revision-Date", "YEAR-", header.get("POT-Creation-Date")),
        ("Last-Translator", "FULL NAME", "Automatically generated"),
        ("Language-Team", "LANGUAGE", "none"),
        ("MIME-Version", "VERSION", "1.0"),
        ("Content-Transfer-Encoding", "ENCODING", "8bit"),
    ):
        if value and header.get(field, unfilled).startswith(unfilled):
            header[field] = value
    return header


def _implied_language(header: dict[str, str], name: str) -> str | None:
    """Find the language of a catalogue that has no `Language` field, by its team or its path."""
    team = header.get("X-Poedit-Language") or header.get("Language-Team", "")
    codes = {english: code for code, english in Locale("en").languages.items()}
    listed = re.search(r"[<-]([a-z]{2})@", team)  # a mailing list, such as <de@li.org>
    stem = PurePath(name).stem
    candidates = (
        codes.get(re.split(r" *[(<]", team)[0]),
        locale_of(name),
        listed and listed[1],
        stem,
    )
    return next(
        (code for code in candidates if code and re.split("[_@]", code)[0] in codes.values()), None
    )


def _gettext_locale(lang: str) -> str:
    """Spell a language as gettext does: `pt_BR`, `zh_TW` or `sr@latin`."""
    language, _, script, region, _ = variety(lang)
    if language == "zh":
        script, region = "", region or {"Hans": "CN", "Hant": "TW"}.get(script, "")
    modifier = {"Latn": "@latin", "Cyrl": "@cyrillic"}.get(script, "")
    return language + f"_{region}" * bool(region) + modifier * (script != likely_script(language))
