"""The reader of each format."""

from collections.abc import Callable, Iterator, Sequence

from stillhouse.corpus.formats import gettext, markup, subtitles, tables
from stillhouse.corpus.formats.file import File, Unit

# A reader is told the languages that the user named, for columns that the file leaves unnamed.
READERS: dict[str, Callable[[File, Sequence[str]], Iterator[Unit]]] = {
    "txt": tables.read_text,
    "tsv": tables.read_tsv,
    "csv": tables.read_csv,
    "jsonl": tables.read_json_lines,
    "parquet": tables.read_parquet,
    "xml": markup.read_xml,
    "sgm": markup.read_sgm,
    "po": gettext.read_catalogue,
    "mo": gettext.read_catalogue,
    "srt": subtitles.read_subtitles,
    "vtt": subtitles.read_subtitles,
}
