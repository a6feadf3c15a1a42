"""The commands `import`, `align` and `crawl` run the workflow's stages on their own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stillhouse.cli import cached_models
from stillhouse.cli.streams import input_file, print_lines, print_rows, scratch_folders
from stillhouse.config.sources import NAMED, Limits, Source, is_url, site_or_path
from stillhouse.corpus.folder import TEXT_FILE
from stillhouse.corpus.formats.readers import check_format
from stillhouse.corpus.funnel import Funnel
from stillhouse.corpus.read import Options, Reader
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute, usable_cores
from stillhouse.runtime.progress import labelled, log
from stillhouse.text.languages import closest
from stillhouse.text.lines import atomic, normalise, read_lines, write_lines


def reading_options(
    langs: list[str],
    kind: str | None,
    codes: list[tuple[str, str]],
    columns: list[tuple[str, str]],
    **choices: Any,
) -> Options:
    """Check a command's options for reading its files, as those of a config's source are."""
    check_format("--format", kind)
    for lang, _ in (*codes, *columns):
        if not closest(lang, tuple(langs)):
            raise UserError(f"{lang} is not one of --langs {' '.join(langs)}")
    settings = {"path": "-", "codes": dict(codes), "columns": dict(columns), **choices}
    return Options(**Source.model_validate(settings).options())


def import_files(files: list[str], langs: list[str], kind: str | None, **reading: Any) -> None:
    """Print corpora as tab-separated rows. A name such as `opus:Europarl` is fetched."""
    options = reading_options(langs, kind, **reading)
    named = [name for name in files if name.partition(":")[0] in NAMED]
    for name in named:
        from stillhouse.corpus.named import fetch_named, read_named

        library, _, title = name.partition(":")
        with scratch_folders("files", "read") as (fetched, read):
            fetch_named(fetched, library, title, langs, codes=dict(options.codes))
            read_named(read, fetched, langs, {"max_bad_rows": options.max_bad_rows})
            print_lines(read_lines(read / TEXT_FILE))
    if local := [name for name in files if name not in named]:
        with scratch_folders("files") as (scratch,):
            funnel, given = Funnel(), [input_file(name, kind, scratch) for name in local]
            print_rows(Reader(langs, langs, funnel, options).rows(given, scratch))
            log.info(funnel.summary())


def align(
    source: Path, target: Path, langs: list[str], links: bool, fast: bool, mine: bool, gpu: bool
) -> None:
    from stillhouse.align import mine as mining
    from stillhouse.align.lines import align_lines
    from stillhouse.embed.encoder import Encoder
    from stillhouse.text.sentences import joined

    texts = [list(map(normalise, read_lines(path))) for path in (source, target)]
    encoder = None if fast else Encoder(cached_models.encoder(), Compute(usable_cores(), gpu))
    found: Sequence[Sequence[Sequence[int]]]
    if mine and encoder:
        found = [([one], [other]) for one, other in mining.mine(texts[0], texts[1], encoder)]
    else:
        found = align_lines(texts, encoder)
    pairs = [link for link in found if all(link)]
    log.info(f"{len(pairs):,} pairs from {len(texts[0]):,} and {len(texts[1]):,} lines")
    if links:
        print_lines(f"{list(ones)}:{list(others)}" for ones, others in found)
        return
    print_rows(
        [joined([texts[side][n] for n in link[side]], lang) for side, lang in enumerate(langs)]
        for link in pairs
    )


def crawl(
    places: list[str],
    langs: list[str],
    out: Path,
    language_id: str | None,
    fast: bool,
    gpu: bool,
    **limits: float,
) -> None:
    from stillhouse.crawl.extract import extract_pages
    from stillhouse.crawl.pages import WARC_FILE
    from stillhouse.crawl.pairs import URLS_FILE, align_pages, check_pairs, unpaired_folder

    bounds = Limits.model_validate(limits)
    try:
        urls = list(filter(is_url, map(site_or_path, places)))
    except ValueError as error:
        raise UserError(str(error)) from None
    saved = [Path(place) for place in places if place not in urls]
    if missing := [str(path) for path in saved if not path.exists()]:
        raise UserError(f"{missing[0]} is no file or folder; an address begins with https://")
    model = cached_models.language_id(language_id or "lid.176")
    encoder = None if fast else cached_models.encoder()
    out.mkdir(parents=True, exist_ok=True)
    if urls:
        from stillhouse.crawl.spider import fetch_sites

        log.info(f"fetching: {fetch_sites(out / WARC_FILE, urls, langs, bounds).summary()}")
        saved.append(out / WARC_FILE)
    with scratch_folders("pages", "pairs", inside=out) as (pages, pairs):
        with labelled("extracting"):
            extract_pages(pages, saved, langs, model)
        with labelled("aligning"):
            align_pages(pairs, pages, langs, Compute(usable_cores(), gpu), encoder)
        results = {"pairs.tsv": pairs / TEXT_FILE, "urls.tsv": pairs / URLS_FILE}
        results |= {f"mono.{lang}": unpaired_folder(pairs, lang) / TEXT_FILE for lang in langs}
        for name, packed in results.items():
            with atomic(out / name) as partial:
                write_lines(partial, read_lines(packed))
        check_pairs(pairs)
