"""The package's folders import one another in one direction only."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter

from conftest import ROOT

PACKAGE = ROOT / "scripts/stillhouse"


def imported(node):
    """The modules that a node imports when it runs."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return []
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}.{name.name}" for name in node.names]
    if isinstance(node, ast.Import):
        return [name.name for name in node.names]
    return [module for child in ast.iter_child_nodes(node) for module in imported(child)]


def test_no_two_folders_import_each_other():
    needs = defaultdict(set)
    for file in PACKAGE.glob("*/**/*.py"):
        folder = file.relative_to(PACKAGE).parts[0]
        modules = (module.split(".") for module in imported(ast.parse(file.read_text())))
        needs[folder] |= {parts[1] for parts in modules if parts[0] == "stillhouse"} - {folder}
    order = list(TopologicalSorter(needs).static_order())  # a cycle is an error that names it
    assert order.index("text") < order.index("corpus") < order.index("workflow")
