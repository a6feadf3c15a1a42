"""Find and run the user's own filters, which a config names as `FILE.py:NAME` or `MODULE:NAME`."""

import ast
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType

from stillhouse.corpus.funnel import KEPT, shown
from stillhouse.errors import UserError
from stillhouse.text.lines import Row


class Filter:
    """Calls a user's function with each row's text by language. A true result keeps the row."""

    def __init__(self, named: str, langs: Sequence[str]) -> None:
        place, _, self.name = named.rpartition(":")
        self._named, self._langs, self._sources = named, langs, source_files(named)
        with self._users_code(lambda: "cannot be loaded"):
            function = getattr(_load(place), self.name, None)
        if not callable(function):
            raise UserError(f"filter {named}: {place} has no function {self.name}")
        self._function = function

    def keeps(self, rows: Sequence[Row]) -> list[bool]:
        verdicts: list[bool] = []
        with self._users_code(lambda: f"failed on “{shown(rows[len(verdicts)])}”"):
            for row in rows:
                verdicts.append(bool(self._function(dict(zip(self._langs, row, strict=True)))))
        return verdicts

    @contextmanager
    def _users_code(self, what_happened: Callable[[], str]) -> Iterator[None]:
        """Report an exception with its line in the user's files. What they print is no data."""
        try:
            with redirect_stdout(sys.stderr):
                yield
        except (Exception, SystemExit) as error:
            files = {file.resolve(): file for file in self._sources}
            lines = [
                f"{files[file]}, line {frame.lineno}: "
                for frame in traceback.extract_tb(error.__traceback__)
                if (file := Path(frame.filename).resolve()) in files
            ]
            cause = f"{''.join(lines[-1:])}{type(error).__name__}: {error}"
            raise UserError(f"filter {self._named} {what_happened()}: {cause}") from None


def source_files(named: str) -> list[Path]:
    """List the files whose edits may change a filter, without running any of them.

    Those are its file and what that imports from its folder, or all of its module's package.
    """
    place, _, name = named.rpartition(":")
    if name == KEPT:
        raise UserError(f"filter {named}: its drops would be counted as {KEPT}; rename it")
    if not place.endswith(".py"):
        return _package_files(named, place.partition(".")[0])
    if not (file := Path(place).expanduser()).is_file():
        raise UserError(f"filter {named}: there is no file {file}")
    files = [file]
    for each in files:  # which grows as imports are found
        for module in _imported(named, each):
            found = _modules_in(file.parent, module)
            files += [new for new in found if new not in files]
    return files


def _package_files(named: str, package: str) -> list[Path]:
    if local := _modules_in(Path(), package):
        return local
    if not (spec := importlib.util.find_spec(package)):
        raise UserError(f"filter {named}: no module {package} is installed or in this folder")
    if folders := spec.submodule_search_locations:
        return sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
    return [Path(str(spec.origin))] if spec.has_location else []


def _modules_in(folder: Path, name: str) -> list[Path]:
    """List the source files of the module or package with this name in a folder."""
    return sorted([*folder.glob(f"{name}.py"), *(folder / name).rglob("*.py")])


def _imported(named: str, file: Path) -> Iterator[str]:
    """Yield the top-level modules that a file imports."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "lineno", None) or 1
        raise UserError(f"filter {named}: {file}, line {line}: {error.args[0]}") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _load(place: str) -> ModuleType:
    """Import a module from this folder or the installed ones, or run a file as Python would."""
    file = Path(place).expanduser()
    sys.path.insert(0, str((file.parent if place.endswith(".py") else Path()).resolve()))
    if not place.endswith(".py"):
        return importlib.import_module(place)
    module = sys.modules[place] = ModuleType(place)
    module.__file__ = str(file)
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module
