"""Name the reasons why an address gave no text. Pages that fail alike share one reason."""

from pathlib import PurePosixPath

PDF, OFFICE, OTHER_FILE = "PDF file", "office document", "not a web page"
JAVASCRIPT = "page built by JavaScript"
_OFFICE_SUFFIXES = {
    ".doc",
    ".docx",
    ".odt",
    ".rtf",
    ".ppt",
    ".pptx",
    ".odp",
    ".xls",
    ".xlsx",
    ".ods",
}
_OFFICE_TYPES = ("msword", "ms-excel", "ms-powerpoint", "officedocument", "opendocument", "/rtf")
_CONVERT = "Only HTML and plain text are read: convert documents to .txt and name their folder."
_ADVICE = {
    PDF: _CONVERT,
    OFFICE: _CONVERT,
    JAVASCRIPT: "No JavaScript is run: save such pages from a browser and name their folder.",
}


def file_reason(path: str, content_type: str = "") -> str:
    """Say what kind of file this is, given that it is not a web page."""
    suffix, content_type = PurePosixPath(path).suffix.lower(), content_type.lower()
    if suffix == ".pdf" or "/pdf" in content_type:
        return PDF
    is_office = suffix in _OFFICE_SUFFIXES or any(kind in content_type for kind in _OFFICE_TYPES)
    return OFFICE if is_office else OTHER_FILE


def advice(counts: dict[str, int], kept: int) -> str:
    """Say how to get at the text, for each reason that cost at least as many pages as were kept."""
    common = (text for reason, text in _ADVICE.items() if counts.get(reason, 0) >= max(kept, 1))
    return " ".join(dict.fromkeys(common))
