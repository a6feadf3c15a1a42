"""Ask OPUS for the sizes of the releases that are newer than the list in OpusTools."""

from pathlib import PurePosixPath
from typing import Any

import requests

from stillhouse.errors import UserError
from stillhouse.starter.indexes import Entry

ADDRESS = "https://opus.nlpl.eu/opusapi/"
_TIMEOUT_SECONDS = 4


def with_sizes_from_opus(entries: list[Entry]) -> list[Entry]:
    """Fill in the sizes that OPUS knows, or raise a `UserError` that says why it cannot."""
    unsized = {entry.url for entry in entries if entry.url and not entry.kilobytes}
    rows: dict[str, dict[str, Any]] = {}
    for file in sorted({PurePosixPath(url).name for url in unsized}):
        source, _, target = file.removesuffix(".txt.zip").partition("-")
        query = {"source": source, "target": target, "preprocessing": "moses"}
        try:
            reply = requests.get(ADDRESS, query, timeout=_TIMEOUT_SECONDS)
            reply.raise_for_status()
            rows |= {row["url"]: row for row in reply.json()["corpora"] if row["url"] in unsized}
        except requests.HTTPError:
            raise UserError(f"{ADDRESS} answered with status {reply.status_code}") from None
        except (requests.JSONDecodeError, KeyError, TypeError):
            raise UserError(f"{ADDRESS} did not answer with a list of corpora") from None
        except requests.RequestException:
            raise UserError(f"{ADDRESS} cannot be reached") from None
    return [entry.with_sizes(rows[entry.url]) if entry.url in rows else entry for entry in entries]
