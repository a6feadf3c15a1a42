"""The `clean` command reads files, cleans them, removes duplicates and prints what is left."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from stillhouse.cli import cached_models
from stillhouse.cli.corpora import reading_options
from stillhouse.cli.streams import input_file, print_lines, scratch_folders
from stillhouse.config.cleaning import Clean, Rules
from stillhouse.config.sources import Corpus
from stillhouse.config.values import Name
from stillhouse.corpus.clean import clean_corpus
from stillhouse.corpus.deduplicate import deduplicate
from stillhouse.corpus.dropped import dropped_table
from stillhouse.corpus.folder import TEXT_FILE
from stillhouse.corpus.funnel import OnDrop
from stillhouse.corpus.langid import train_language_id
from stillhouse.corpus.read import write_files
from stillhouse.corpus.rules import check_names
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute, usable_cores
from stillhouse.runtime.progress import labelled
from stillhouse.text.lines import read_lines


class _Config(BaseModel):
    """Holds the parts of a config that cleaning reads. The rest need not be there."""

    clean: Clean = Clean()
    corpora: dict[Name, Corpus] = {}
    encoder: str | None = None


def clean(
    files: list[str],
    langs: list[str],
    kind: str | None,
    language_id: str | None,
    similarity: bool,
    skip: list[str],
    gpu: bool,
    dropped: Path | None,
    config: Path | None,
    corpus: str | None,
    **reading: Any,
) -> None:
    """Print the rows that pass. The options add to the config's settings, or replace them."""
    options, settings = reading_options(langs, kind, **reading), _read_config(config)
    rules = _rules(settings, corpus, skip, similarity)
    choice = language_id or settings.clean.language_id
    model = cached_models.language_id(choice)
    embeds = rules.similarity and len(langs) == 2
    encoder = cached_models.encoder(settings.encoder) if embeds else None
    with (
        scratch_folders("piped", "raw", "model", "clean", "distinct") as folders,
        _writing_dropped(dropped, langs, [*map(Path, files), *filter(None, [config])]) as on_drop,
    ):
        piped, raw, trained, good, distinct = folders
        with labelled("reading"):
            given = [input_file(name, kind, piped) for name in files]
            write_files(raw, given, langs, langs, options, on_drop)
        if choice == "train":
            train_language_id(model := trained, [raw], langs)
        with labelled("checks"), _naming(files):
            compute = Compute(usable_cores(), gpu)
            clean_corpus(good, raw, rules, model, encoder, compute=compute, on_drop=on_drop)
        with labelled("duplicates"):
            near = settings.clean.near_duplicates
            deduplicate(distinct, [good], [], langs, near_duplicates=near, on_drop=on_drop)
        print_lines(read_lines(distinct / TEXT_FILE))


def _read_config(file: Path | None) -> _Config:
    if not file:
        return _Config()
    from stillhouse.config.hints import explain  # the whole schema is slow to load
    from stillhouse.config.load import read_config

    try:
        return _Config.model_validate(read_config(file))
    except ValidationError as error:
        raise UserError(f"{file}: {explain(error.errors()[0])}") from None


def _rules(settings: _Config, corpus: str | None, skip: list[str], similarity: bool) -> Rules:
    if corpus and corpus not in settings.corpora:
        choices = ", ".join(settings.corpora) or "those of a config that --config names"
        raise UserError(f"--corpus: no corpus {corpus!r}; choose from {choices}")
    rules = settings.clean.rules(settings.corpora[corpus].clean if corpus else Rules())
    check_names("config: clean.skip", rules.skip)
    check_names("--skip", skip)
    changes = {"skip": rules.skip + skip, "similarity": rules.similarity or similarity}
    return rules.model_copy(update=changes | {"shards": 1})


@contextmanager
def _writing_dropped(
    file: Path | None, langs: list[str], inputs: list[Path]
) -> Iterator[OnDrop | None]:
    """Give the function that writes a dropped row to `file`, if there is one."""
    if not file:
        yield None
        return
    read = [Path("/dev/stdin") if str(each) == "-" else each for each in inputs]
    if file.is_file() and any(each.exists() and file.samefile(each) for each in read):
        raise UserError(f"--dropped: {file} is also read; name another file")
    with dropped_table(file, ["reason"], langs) as add:
        yield lambda reason, row: add([reason], row)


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
