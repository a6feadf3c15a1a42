"""Check each request against the scope, the limits and robots.txt, and keep each host's pace.

Redirects and retries are new requests, so they are checked too.
"""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from protego import Protego
from scrapy import Request
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from scrapy.utils.defer import maybe_deferred_to_future

from stillhouse.crawl.archive import Reply
from stillhouse.crawl.failures import RefusedError, explain, status_failure
from stillhouse.crawl.robots import AGENT
from stillhouse.runtime.progress import log

_BUSY = (429, 503)
_BACK_OFF_SECONDS = 1.0
_LONG_WAIT = 0.1  # as a share of the time limit
_ROBOTS_BYTES = 512 * 1024  # RFC 9309 asks for at least 500 KiB


@dataclass
class _Host:
    """When the next request to one host may be sent."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    delay: float = 0.0  # the `Crawl-delay` of its robots.txt
    last_reply: float = float("-inf")
    retry_after: float = 0.0  # seconds from the last reply, if that said the host is busy


class Gate:
    """A Scrapy downloader middleware that refuses, delays, archives and replays requests."""

    def __init__(self, crawler: Any) -> None:
        self._engine, self._spider = lambda: crawler.engine, crawler.spider
        self._hosts: dict[str, _Host] = defaultdict(_Host)
        self._robots: dict[str, asyncio.Task[Protego | RefusedError]] = {}
        self._deadline = time.monotonic() + 60 * self._spider.limits.minutes
        self._requests = 0

    @classmethod
    def from_crawler(cls, crawler: Any) -> "Gate":
        return cls(crawler)

    async def process_request(self, request: Request) -> Response | None:
        if not self._spider.scope.holds(request.url):
            raise RefusedError("redirect to another site")
        is_page = "robots" not in request.meta
        if is_page and (reply := self._spider.archive.get(request.url)):
            self._count_request()
            return _replayed(request.url, reply)
        self._check_limits(is_page)
        await self._check_address(request.url)
        if is_page:
            await self._check_robots(request.url)
        await self._take_turn(request, is_page)
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status != 200:  # the spider counts pages, once they are unpacked
            self._spider.bytes += len(response.body)
        if host := self._end_turn(request):
            if response.status in _BUSY:
                host.retry_after = _retry_seconds(response)
            final = response.status < 500 and response.status not in (408, 429)
            if final and "robots" not in request.meta:
                self._spider.archive.add(request.url, _reply(response))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._end_turn(request)

    def _check_limits(self, is_page: bool, wait: float = 0) -> None:
        limits = self._spider.limits
        if is_page and self._requests >= limits.pages:
            raise RefusedError("page limit")
        if self._spider.bytes >= limits.megabytes * 1e6:
            raise RefusedError("size limit")
        if time.monotonic() + wait >= self._deadline:
            raise RefusedError("time limit")

    def _count_request(self) -> None:
        if self._requests >= self._spider.limits.pages:
            raise RefusedError("page limit")
        self._requests += 1

    async def _check_address(self, url: str) -> None:
        """Refuse a private address, unless the user named its host.

        Scrapy's resolver keeps its answer, so the connection goes to the address that was checked.
        """
        from twisted.internet import reactor

        resolver: Any = reactor
        address = str(urlsplit(url).hostname)
        if not self._spider.scope.is_named(url):
            address = await maybe_deferred_to_future(resolver.resolve(address))
            if not ip_address(address).is_global or ip_address(address).is_multicast:
                raise RefusedError("private address")

    async def _check_robots(self, url: str) -> None:
        parts = urlsplit(url)
        origin = f"{parts.scheme}://{parts.netloc}"
        if origin not in self._robots:
            self._robots[origin] = asyncio.create_task(self._read_robots(origin))
        rules = await self._robots[origin]
        if isinstance(rules, RefusedError):
            raise RefusedError(str(rules), rules.temporary)
        if not rules.can_fetch(url, AGENT):
            raise RefusedError("robots.txt forbids")

    async def _read_robots(self, origin: str) -> Protego | RefusedError:
        """Return the rules of a site or, if they cannot be read, the refusal for all its pages."""
        request = Request(f"{origin}/robots.txt", meta={"robots": True}, dont_filter=True)
        try:
            response = await self._engine().download_async(request)
        except Exception as error:  # whatever the network can do
            return _without_robots(explain(error))
        if response.status == 429 or response.status // 100 not in (2, 4):
            return _without_robots(status_failure(response.status))
        body = response.body[:_ROBOTS_BYTES] if response.status < 400 else b""
        rules, host = Protego.parse(body.decode("utf-8-sig", "replace")), self._host(origin)
        host.delay = max(host.delay, rules.crawl_delay(AGENT) or 0)
        if self._is_long(host.delay):
            log.warning(f"{origin}/robots.txt asks for {host.delay:,.0f} s between two requests")
        return rules

    def _is_long(self, seconds: float) -> bool:
        return bool(seconds > _LONG_WAIT * 60 * self._spider.limits.minutes)

    def _host(self, url: str) -> _Host:
        return self._hosts[str(urlsplit(url).hostname)]

    async def _take_turn(self, request: Request, is_page: bool) -> None:
        """Wait until the host has no other request, and the pause after its last reply is over."""
        host = self._host(request.url)
        await host.turn.acquire()
        try:
            pause = max(host.delay, self._spider.limits.delay, host.retry_after)
            wait = host.last_reply + pause - time.monotonic()
            if self._is_long(host.retry_after) and host.last_reply + pause >= self._deadline:
                self._spider.busy_hosts[urlsplit(request.url).hostname] = host.retry_after
                raise RefusedError("server busy", temporary=True)
            self._check_limits(is_page, max(wait, 0))
            await asyncio.sleep(max(wait, 0))
            if is_page:
                self._count_request()
        except BaseException:
            host.turn.release()
            raise
        request.meta["turn"] = True

    def _end_turn(self, request: Request) -> _Host | None:
        if not request.meta.pop("turn", False):
            return None
        host = self._host(request.url)
        host.last_reply, host.retry_after = time.monotonic(), 0.0
        host.turn.release()
        return host


def _without_robots(cause: RefusedError) -> RefusedError:
    return RefusedError(f"robots.txt not read: {cause}", cause.temporary)


def _retry_seconds(response: Response) -> float:
    """Return the wait that `Retry-After` asks for, as a number of seconds or as a date."""
    value = (response.headers.get("Retry-After") or b"").decode("latin-1").strip()
    if value.isdecimal():
        return float(value)
    date = parsedate_tz(value)
    return mktime_tz(date) - time.time() if date else _BACK_OFF_SECONDS


def _reply(response: Response) -> Reply:
    headers = [
        (name.decode("latin-1"), value.decode(errors="replace"))
        for name, values in response.headers.items()
        for value in values
    ]
    return Reply(response.status, headers, response.body)


def _replayed(url: str, reply: Reply) -> Response:
    headers = Headers(reply.headers)
    kind = responsetypes.from_args(headers=headers, url=url, body=reply.body)
    return kind(url, reply.status, headers, reply.body)
