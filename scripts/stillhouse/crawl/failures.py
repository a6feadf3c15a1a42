"""Put failed requests in plain words, and tell which failures may pass with time."""

from scrapy import exceptions
from scrapy.exceptions import IgnoreRequest
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.internet.error import ConnectError, DNSLookupError

_TEMPORARY_STATUSES = (408, 429, 502, 503, 504)


class RefusedError(IgnoreRequest):
    """A request that the crawl does not send. The message is the reason that is counted."""

    def __init__(self, reason: str, temporary: bool = False) -> None:
        super().__init__(reason)
        self.temporary = temporary


def status_failure(status: int) -> RefusedError:
    return RefusedError(f"status {status}", status in _TEMPORARY_STATUSES)


def explain(error: BaseException) -> RefusedError:
    """Replace Scrapy's error, whose message differs from page to page, by a short reason."""
    match error:
        case RefusedError():
            return error
        case HttpError():
            return status_failure(error.response.status)
        case exceptions.DownloadTimeoutError():
            return RefusedError("timed out", temporary=True)
        case exceptions.DownloadConnectionRefusedError():
            return RefusedError("connection refused", temporary=True)
        case exceptions.DownloadFailedError() if "certificate" in str(error).lower():
            return RefusedError("certificate not trusted")
        case exceptions.DownloadFailedError() | exceptions.ResponseDataLossError() | ConnectError():
            return RefusedError("connection failed", temporary=True)
        case exceptions.CannotResolveHostError() | DNSLookupError():
            return RefusedError("host not found")
        case exceptions.DecompressionError():
            return RefusedError("broken compression")
        case IgnoreRequest() if "redirections" in str(error):
            return RefusedError("too many redirects")
        case IgnoreRequest() | exceptions.DownloadCancelledError():  # before or after unpacking
            return RefusedError("page too large")
    return RefusedError(f"request failed ({type(error).__name__})")
