"""Fetch the pages of some sites into a WARC, with Scrapy."""

import logging
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urldefrag, urlsplit

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.linkextractors import IGNORED_EXTENSIONS, LinkExtractor
from w3lib.url import canonicalize_url

from stillhouse import __version__
from stillhouse.config.sources import Limits
from stillhouse.corpus.funnel import KEPT, Funnel
from stillhouse.crawl.archive import Archive
from stillhouse.crawl.failures import explain
from stillhouse.crawl.gate import Gate
from stillhouse.crawl.html import Tree, alternates_of, parse
from stillhouse.crawl.markers import split_marker
from stillhouse.crawl.pages import MAX_PAGE_BYTES, WARC_FILE
from stillhouse.crawl.reasons import advice, file_reason
from stillhouse.crawl.robots import AGENT, NO_FOLLOW, directives
from stillhouse.crawl.scope import Scope
from stillhouse.errors import UserError
from stillhouse.runtime.digests import json_sha256
from stillhouse.runtime.locks import locked
from stillhouse.runtime.paths import user_cache
from stillhouse.runtime.progress import Progress, log
from stillhouse.text.languages import base_language

_QUEUED_FOR_EACH_PAGE = 5  # of the limit; robots.txt may forbid many
_FILE_SUFFIXES = {".gz", ".rtf", *(f".{name}" for name in IGNORED_EXTENSIONS)}
# A site counts as down from this number and this share of pages that failed for a passing cause.
_OUTAGE_PAGES, _OUTAGE_SHARE = 3, 0.25
_SETTINGS = {
    "USER_AGENT": f"{AGENT}/{__version__} (collects text for machine translation)",
    "DOWNLOADER_MIDDLEWARES": {Gate: 950},  # next to the network
    "DOWNLOAD_MAXSIZE": MAX_PAGE_BYTES,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DNSCACHE_SIZE": 10**7,  # an address that was checked is never looked up again
    "DEFAULT_REQUEST_HEADERS": {
        "Accept": "text/html,application/xhtml+xml",
        "Accept-Encoding": "gzip",
    },
    "COOKIES_ENABLED": False,  # a cookie could make one URL answer in several languages
    "EXTENSIONS_BASE": {},  # two of them listen on a port
    "REDIRECT_MAX_TIMES": 8,
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",  # breadth first
    "LOG_INSTALL_ROOT_HANDLER": False,
}


class _Spider(scrapy.Spider):
    """Follows links breadth first, and counts what became of each address."""

    name = "stillhouse"

    def __init__(
        self, urls: list[str], langs: list[str], limits: Limits, archive: Archive, funnel: Funnel
    ) -> None:
        super().__init__()
        self.limits, self.scope, self.archive, self.bytes = limits, Scope(urls), archive, 0
        self._urls, self._langs, self._funnel = urls, langs, funnel
        self._wanted = {"", "x", *map(base_language, langs)}  # `x-default` is no language
        self._links = LinkExtractor(
            tags=("a", "area", "frame", "iframe"), attrs=("href", "src"), deny_extensions=()
        )
        self._files: set[str] = set()  # linked, and not fetched
        self._queued: set[str] = set(map(canonicalize_url, urls))
        self._in_our_languages: set[str] = set()  # pages, without their language markers
        self._progress = Progress("pages")
        self.errors: list[OSError] = []
        self.busy_hosts: dict[str, float] = {}  # the seconds that each asks to wait
        self.temporary_failures = 0

    async def start(self) -> AsyncIterator[scrapy.Request]:
        for url in self._urls:
            yield self._request(url, 0)

    def _request(self, url: str, depth: int) -> scrapy.Request:
        return scrapy.Request(
            urldefrag(url).url, self._fetched, errback=self._failed, cb_kwargs={"depth": depth}
        )

    def _failed(self, failure: Any) -> None:
        if type(failure.value) in (OSError, PermissionError):  # writing the archive
            self.errors.append(failure.value)
        cause = explain(failure.value)
        self.temporary_failures += cause.temporary
        self._funnel.drop(str(cause), [failure.request.url])

    def _fetched(self, response: Response, depth: int) -> Iterator[scrapy.Request]:
        self.bytes += len(response.body)
        self._funnel.count(None)
        self._progress.show(self._funnel.total()[KEPT])
        if not isinstance(response, TextResponse):
            return
        page = response.replace(cls=HtmlResponse)  # XHTML too
        tree = parse(page.text)
        headers = [value.decode("latin-1") for value in page.headers.getlist("X-Robots-Tag")]
        if tree is None or NO_FOLLOW in directives(tree, headers):
            return
        for url, steps in self._new_links(page, tree):
            if PurePosixPath(path := urlsplit(url).path).suffix.lower() in _FILE_SUFFIXES:
                if url not in self._files:
                    self._files.add(url)
                    self._funnel.drop(file_reason(path), [url])
            elif depth + steps > self.limits.depth:
                self._funnel.drop("depth limit", [url])
            elif len(self._queued) > _QUEUED_FOR_EACH_PAGE * self.limits.pages:
                self._funnel.drop("page limit", [url])
            else:
                self._queued.add(canonicalize_url(url))
                yield self._request(url, depth + steps)

    def _new_links(self, page: HtmlResponse, tree: Tree) -> Iterator[tuple[str, int]]:
        """Yield each unseen link with the depth that it adds. Skip unwanted translations."""
        alternates = alternates_of(tree, page.url)
        steps = {url: 0 for url, code in alternates.items() if base_language(code) in self._wanted}
        for link in self._links.extract_links(page):
            if link.url not in alternates:
                steps.setdefault(link.url, 1)
        new = [u for u in steps if canonicalize_url(u) not in self._queued and self.scope.holds(u)]
        marked = {url: split_marker(url, self._langs) for url in [page.url, *new]}
        ours = {url for url, mark in marked.items() if base_language(mark.code) in self._wanted}
        self._in_our_languages.update(marked[url].rest for url in ours)
        for url in new:
            if url in ours or marked[url].rest not in self._in_our_languages:
                yield url, steps[url]


def fetch_sites(warc: Path, urls: list[str], langs: list[str], limits: Limits) -> Funnel:
    """Fetch the pages that `warc` lacks. Scrapy can run only once in a process."""
    funnel = Funnel()

    def crashed(failure: Any, response: Response) -> None:
        funnel.drop("links not read", [response.url, repr(failure.value)])

    def not_scheduled(request: scrapy.Request) -> None:
        if request.url in request.meta.get("redirect_urls", ()):
            funnel.drop("redirect loop", [request.url])

    with ExitStack() as locks:
        # Crawls of one site take turns, so that the pace holds across jobs.
        for site in Scope(urls).sites:
            locks.enter_context(locked(user_cache() / f"site.{json_sha256(site)[:16]}.lock"))
        archive = Archive(warc, urls)
        logging.getLogger("scrapy").addHandler(logging.NullHandler())
        logging.getLogger("scrapy").propagate = False  # the funnel has the failures
        process = CrawlerProcess(_SETTINGS | {"DOWNLOAD_TIMEOUT": limits.timeout})
        crawler: Any = process.create_crawler(_Spider)
        crawler.signals.connect(crashed, scrapy.signals.spider_error)
        crawler.signals.connect(not_scheduled, scrapy.signals.request_dropped)
        process.crawl(crawler, urls, langs, limits, archive, funnel)
        process.start(install_signal_handlers=False)
    if crawler.spider.errors:
        raise crawler.spider.errors[0]
    _check_finished(crawler.spider, funnel, warc)
    if text := advice(funnel.total(), funnel.total()[KEPT]):
        log.warning(f"much of the site is not web pages. {text}")
    if reached := [reason for reason in funnel.total() if reason.endswith(" limit")]:
        log.warning(f"the crawl reached its {' and '.join(reached)}; the pages so far are kept")
    return funnel


def _check_finished(spider: _Spider, funnel: Funnel, warc: Path) -> None:
    """Fail if a later attempt may get much more, so that the crawl is not stored as finished."""
    kept, failed = funnel.total()[KEPT], spider.temporary_failures
    causes = [
        f"{host} is busy and asks to wait {seconds:,.0f} s (Retry-After), past the time limit"
        for host, seconds in spider.busy_hosts.items()
    ]
    if not kept:
        raise UserError(
            "; ".join([f"no page was fetched: {funnel.summary(samples=True)}", *causes])
        )
    if failed >= max(_OUTAGE_PAGES, _OUTAGE_SHARE * (kept + failed)) and not causes:
        causes = [f"the site failed to answer for {failed:,} pages"]
    if causes:
        raise UserError(
            f"the crawl is unfinished: {'; '.join(causes)}. So far: {funnel.summary()}. "
            f"Run it again later to fetch the rest, or crawl {warc} in place of the addresses "
            "to use only these pages."
        )


def crawl(out: Path, work: Path, urls: list[str], langs: list[str], limits: Limits) -> None:
    """Run the crawl stage. The WARC grows in `work`, where a later attempt resumes it."""
    fetch_sites(work / WARC_FILE, urls, langs, limits).save(out)
    os.link(work / WARC_FILE, out / WARC_FILE)
