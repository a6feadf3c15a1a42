"""List the formats of documents. This is quick to load, for the command's help."""

from pathlib import PurePath

from stillhouse.errors import UserError

# Each suffix, and the module of this package that has its `translate` function.
FORMATS = {
    **dict.fromkeys(("po", "pot"), "po"),
    **dict.fromkeys(("xlf", "xliff", "sdlxliff", "mqxliff"), "xliff"),
    **dict.fromkeys(("html", "htm", "xhtml"), "html"),
    **dict.fromkeys(("srt", "vtt"), "subtitles"),
    "txt": "text",
}


def document_format(name: str, chosen: str | None = None) -> str:
    """Return the chosen format, or else the one that the file's suffix names."""
    format = (chosen or PurePath(name).suffix).lower().removeprefix(".")
    if format not in FORMATS:
        problem = f"no format {chosen}" if chosen else "its suffix names no format"
        raise UserError(f"{name}: {problem}; choose with --format from {', '.join(FORMATS)}")
    return format
