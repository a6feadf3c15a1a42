"""Where the workflow's own files are: the checkout, or the copy inside an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_BUNDLED = _PACKAGE / "bundled"
ROOT = _BUNDLED if _BUNDLED.is_dir() else _PACKAGE.parents[1]
RESOURCES = ROOT / "resources"
PLUGINS = _PACKAGE / "plugins"  # for fairseq's `--user-dir`


def user_cache() -> Path:
    """Return the user's cache folder, for downloads and for locks across experiments."""
    from platformdirs import user_cache_path

    return user_cache_path("stillhouse", ensure_exists=True)
