"""Stillhouse's additions to fairseq's registries. This folder also works as `--user-dir`."""

import stillhouse.fairseq_compat  # noqa: F401 (before anything imports fairseq)
from stillhouse.plugins import build, loss, task  # noqa: F401
