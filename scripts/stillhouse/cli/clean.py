"""The `clean` command reads files, cleans them, removes duplicates and prints what is left."""

from collections.abc import Iterator
from contextlib import contextmanager

from stillhouse.cli import cached_models
from stillhouse.cli.streams import input_file, print_lines, scratch_folders
from stillhouse.config.cleaning import Rules
from stillhouse.corpus.clean import clean_corpus
from stillhouse.corpus.deduplicate import deduplicate
from stillhouse.corpus.folder import TEXT_FILE
from stillhouse.corpus.langid import train_language_id
from stillhouse.corpus.read import write_files
from stillhouse.corpus.rules import check_names
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute, usable_cores
from stillhouse.runtime.progress import labelled
from stillhouse.text.lines import read_lines


@contextmanager
def _naming(files: list[str]) -> Iterator[None]:
    """Begin messages and errors with the corpus's name."""
    name = ", ".join("standard input" if file == "-" else file for file in files[:2])
    name += ", …" * (len(files) > 2)
    try:
        with labelled(name):
            yield
    except UserError as error:
        raise UserError(f"{name}: {error}") from None


def clean(
    files: list[str],
    langs: list[str],
    language_id: str,
    similarity: bool,
    skip: list[str],
    gpu: bool,
) -> None:
    check_names("--skip", skip)
    rules = Rules(similarity=similarity, skip=skip)
    model = cached_models.language_id(language_id)
    encoder = cached_models.encoder() if similarity and len(langs) == 2 else None
    with scratch_folders("piped", "raw", "model", "clean", "distinct") as folders:
        piped, raw, trained, good, distinct = folders
        with labelled("reading"):
            write_files(raw, [input_file(name, None, piped) for name in files], langs, langs)
        if language_id == "train":
            train_language_id(model := trained, [raw], langs)
        with labelled("checks"), _naming(files):
            clean_corpus(good, raw, rules, model, encoder, compute=Compute(usable_cores(), gpu))
        with labelled("duplicates"):
            deduplicate(distinct, [good], [], langs)
        print_lines(read_lines(distinct / TEXT_FILE))
