"""Decide which addresses a crawl may fetch."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from w3lib.url import safe_url_string

_USUAL_PORTS = {"http": 80, "https": 443}


def host_of(url: str) -> tuple[str, int | None] | None:
    """Return the host and any unusual port, or None if this is not a web address."""
    try:
        parts = urlsplit(safe_url_string(url))
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in _USUAL_PORTS or not parts.hostname:
        return None
    return parts.hostname.rstrip("."), None if port == _USUAL_PORTS[parts.scheme] else port


class Scope:
    """The named hosts and their subdomains, such as `de.example.org` for `www.example.org`."""

    def __init__(self, urls: Sequence[str]) -> None:
        self._named = {host for url in urls if (host := host_of(url))}
        self.sites = sorted({(_site(name), port or 0) for name, port in self._named})

    def holds(self, url: str) -> bool:
        if not (host := host_of(url)):
            return False
        return any(
            f".{host[0]}".endswith(f".{site}") and (host[1] or 0) == port
            for site, port in self.sites
        )

    def is_named(self, url: str) -> bool:
        """Tell whether the user named this very host, which may then have a private address."""
        return host_of(url) in self._named


def _site(host: str) -> str:
    return host.removeprefix("www.") if host.count(".") > 1 else host
