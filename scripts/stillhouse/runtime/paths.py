"""Where the workflow's own files are: the checkout, or the copy inside an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_BUNDLED = _PACKAGE / "bundled"
ROOT = _BUNDLED if _BUNDLED.is_dir() else _PACKAGE.parents[1]
RESOURCES = ROOT / "resources"
PLUGINS = _PACKAGE / "plugins"  # for fairseq's `--user-dir`


def user_cache() -> Path:
    """For what the commands download, and for locks that hold across experiments."""
    from platformdirs import user_cache_path

    return user_cache_path("stillhouse", ensure_exists=True)
